"""A ticket, and the offer of a prize, in their holder's private chat."""

from datetime import datetime
from urllib.parse import quote, urlencode

from django.utils import timezone

from bot import buttondata
from bot.claims.texts import cards
from bot.draws.posting import prize_list, stacked, terms
from bot.draws.texts import prizes, tickets
from bot.draws.tickets import can_withdraw, verdict
from bot.gates import terms as gates
from bot.identity import deep_link, profile
from bot.models import Message
from bot.outbox.rule import MAY_YET_WIN, NO_PRIZE_YET
from bot.telegram.markup import MAX_TEXT, Text, units
from bot.turns import Turn
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Voice
from pools.books import time_allowed
from pools.draws import algorithm, awarding, invitations
from pools.draws.models import Pick
from pools.draws.results import TicketResult
from pools.models import Claim


def ticket_reply(turn: Turn, claim: Claim, result: TicketResult) -> Message:
    """A would-be winner who is asked to open the bot has done so by asking for this."""
    voice = turn.voice.about(claim.pool)
    if can_withdraw(claim):
        reply = turn.reply(_entry(voice, claim, result, turn).params())
    elif result.confirm_by and result.confirm_by > timezone.now():
        awarding.confirm(claim)
        reply = turn.reply(voice.message(tickets.CONFIRMED, ticket=str(claim.ticket)).params())
    else:
        text = voice.message(verdict(claim, result), ticket=str(claim.ticket), place=result.reserve)
        reply = turn.reply(text.params())
    # Entries become lost in the background, which changes nothing that a verdict says.
    may_yet_win = claim.pool.sealed and claim.state in MAY_YET_WIN
    reply.claim, reply.drawn_for = claim, NO_PRIZE_YET if may_yet_win else claim.standing
    return reply


def _entry(voice: Voice, claim: Claim, result: TicketResult, turn: Turn) -> Text:
    """It repeats the post's terms, which someone who came by a link has not seen."""
    pool = claim.pool
    parts = [voice.line(tickets.CARD, ticket=str(claim.ticket))]
    groups = (prize_list(voice, pool), gates.chat_lines(voice, pool), terms(voice, pool))
    parts += [stacked(lines) for lines in groups if lines]
    withdraw = voice.button(tickets.WITHDRAW_BUTTON, buttondata.of_state("cancel", claim))
    buttons = [*gates.join_buttons(voice, pool), withdraw]
    if pool.invites and (username := turn.bot_username or profile().username):
        link = deep_link(username, invitations.payload_of(claim))
        chances = voice.line(tickets.CHANCES, count=result.chances, total=pool.invites + 1)
        parts += [chances, voice.line(tickets.OWN_LINK, link=Html(link))]
        query = urlencode({"url": link, "text": voice.plain(tickets.SHARED)}, quote_via=quote)
        buttons.insert(0, voice.link(tickets.SHARE_BUTTON, f"https://t.me/share/url?{query}"))
    return voice.join(parts, buttons)


def prize_offer(voice: Voice, claim: Claim, news: Phrase) -> Text:
    """A prize that its winner must accept, or answer a question for, in time.

    The clock stands still until a winner who can be reached has been told.
    """
    if claim.expires_at:
        lines = [voice.line(prizes.COLLECT_BY, time=claim.expires_at)]
    else:
        lines = [voice.line(prizes.COLLECT_WITHIN, duration=time_allowed(claim.pool, claim))]
    buttons = [voice.button(cards.DECLINE_BUTTON, buttondata.of_state("cancel", claim))]
    if claim.state == Claim.State.HELD:
        lines.insert(0, voice.line(prizes.ANSWER_FIRST))
    else:
        buttons.insert(0, voice.button(prizes.COLLECT_BUTTON, buttondata.of_claim("accept", claim)))
    won = voice.line(news, ticket=str(claim.ticket), name=claim.holder.name)
    offer = voice.join([won, stacked(lines)], buttons)
    # Telegram would refuse it whole, and the winner would lose the prize for the organiser's words.
    return offer if units(offer.text) <= MAX_TEXT else voice.join([stacked(lines)], buttons)


def confirmation_request(voice: Voice, claim: Claim, deadline: datetime) -> Text:
    button = voice.button(tickets.CONFIRM_BUTTON, buttondata.claim(claim.pool.link_name))
    return voice.message(tickets.CONFIRM, [button], ticket=str(claim.ticket), time=deadline)


def with_prize(voice: Voice, claim: Claim, card: Text) -> Text:
    """A winner's card with the place and the name of the prize."""
    position = Pick.objects.values_list("position", flat=True).get(claim=claim)
    name = algorithm.prize_at(claim.pool.prizes, position)
    return voice.extended(card, voice.line(prizes.NAMED, place=position, prize=name))
