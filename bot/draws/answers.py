"""Answering a person about their ticket, in the chat where they asked."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from bot.claims.texts import answers
from bot.draws.cards import ticket_reply
from bot.draws.texts import posts, tickets
from bot.draws.tickets import can_withdraw, is_ticket, verdict
from bot.identity import deep_link, profile
from bot.models import Message
from bot.telegram.markup import units
from bot.turns import Response, Turn, press_answer, quietly
from bot.words.phrases import Form
from bot.words.voice import cut
from pools.claiming import Result, own_claims_in
from pools.draws.results import Fate, TicketResult, results_for
from pools.models import Claim, Event, Holder, Pool

# /mine shows this many tickets that are out of a draw, for this long.
MAX_PAST = 3
SHOWN_FOR = timedelta(days=30)


def about_tickets(
    pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
) -> dict[int, Response]:
    """The answers, by holder id, to those of a crowd who have a ticket and no prize."""
    if not pool.is_draw:
        return {}
    if pool.invites and not turns[0].bot_username:
        # Each card has a link. The inbox reads the bot's name only for requests from groups.
        username = profile().username
        for turn in turns:
            turn.bot_username = username
    served = {turn.holder.pk: (turn, result) for turn, result in zip(turns, results, strict=True)}
    claims = [result.claim for result in results if result.claim]
    if pool.sealed and not pool.called_off_at:
        # "Too late" is no answer for someone who withdrew, or lost a prize.
        refused = [pk for pk, (_, result) in served.items() if result.refusal]
        claims += own_claims_in(pool, refused, withdrawn=True).values()
    claims = [claim for claim in claims if is_ticket(claim)]
    fates = results_for(claims)
    responses = {}
    for claim in claims:
        turn, result = served[claim.holder_id]
        outcome = f"{pool.slug}: {'' if result.changed else 'already '}{claim.state}"
        wants_link = pool.invites and can_withdraw(claim) and not result.changed
        responses[claim.holder_id] = (wants_link and _to_the_card(turn, claim, outcome)) or (
            about_ticket(turn, claim, fates[claim.pk], outcome)
        )
    return responses


def _to_the_card(turn: Turn, claim: Claim, outcome: str) -> Response | None:
    """A second press on the post opens the bot, where the card has the link for friends."""
    link = deep_link(turn.bot_username, claim.pool.link_name)
    if not link or turn.request.is_private or not turn.request.is_press:
        return None
    return Response(outcome, answer=press_answer(url=link))


def about_ticket(turn: Turn, claim: Claim, result: TicketResult, outcome: str) -> Response:
    request, voice, ticket = turn.request, turn.voice, str(claim.ticket)
    has_link = claim.pool.invites and can_withdraw(claim)
    if request.is_private and (result.confirm_by or has_link or not request.is_press):
        return Response(outcome, [ticket_reply(turn, claim, result)], quietly(turn))
    if result.confirm_by and (link := deep_link(turn.bot_username, claim.pool.link_name)):
        if request.is_press:
            return Response(outcome, answer=press_answer(url=link))
        button = voice.link(answers.OPEN_BOT_BUTTON, link)
        text = voice.message(posts.CONFIRM_BY, [button], ticket=ticket, time=result.confirm_by)
        return Response(outcome, [turn.reply(text.params())])
    if not can_withdraw(claim):
        if request.is_press or result.fate is not Fate.PASSED_OVER:
            return turn.say(outcome, verdict(claim, result), ticket=ticket, place=result.reserve)
        # Why someone was passed over is not for a group to read.
        return turn.say(outcome, tickets.LOST, ticket=ticket)
    is_reachable = turn.contacts.is_reachable(turn.holder)
    phrase = tickets.ENTERED if is_reachable else tickets.ENTERED_UNREACHABLE
    if not request.is_press:
        link = "" if is_reachable else deep_link(turn.bot_username, claim.pool.link_name)
        buttons = [voice.link(answers.OPEN_BOT_BUTTON, link)] if link else []
        reply = turn.reply(voice.message(phrase, buttons, ticket=ticket).params())
        return Response(outcome, [reply])
    words = voice.plain(phrase, ticket=ticket)
    if has_link:
        again = f"{words}\n{voice.plain(tickets.PRESS_AGAIN)}"
        words = again if units(again) <= Form.POPUP.limit else words
    if request.is_private and claim.pool.show_winners:
        # They came by /pools, and have not read the post.
        words = cut(f"{words}\n{voice.plain(posts.NAMES_SHOWN)}", Form.POPUP.limit)
    return Response(outcome, answer=press_answer(words))


def withdrawn(turn: Turn, claim: Claim) -> Response:
    outcome = f"{claim.pool.slug}: withdrew"
    return about_ticket(turn, claim, TicketResult(Fate.WITHDRAWN), outcome)


def past_tickets(holder: Holder) -> list[Claim]:
    """Their newest tickets that ended without a prize, but for those that they gave up."""
    ended = holder.claims.filter(ticket__isnull=False, ended_at__gt=timezone.now() - SHOWN_FOR)
    gave_up = Event.objects.filter(claim=OuterRef("pk"), actor="holder", at=OuterRef("ended_at"))
    return list(ended.exclude(Exists(gave_up)).select_related("pool").order_by("-pk")[:MAX_PAST])


def ticket_replies(turn: Turn, claims: Sequence[Claim]) -> dict[int, Message]:
    """The replies, by claim id, for those of these claims that are tickets."""
    own = [claim for claim in claims if is_ticket(claim)]
    fates = results_for(own)
    return {claim.pk: ticket_reply(turn, claim, fates[claim.pk]) for claim in own}
