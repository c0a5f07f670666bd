"""Answering where the person asked.

A change is told by `bot.claims.notices`, whoever caused it. This says only what changed nothing,
and what must be said on the spot.
"""

from typing import Any

from bot.claims import parties
from bot.claims.cards import card_of, question_about
from bot.claims.extensions import Occasion, warning_about, with_follow_ups, worded
from bot.claims.invoices import invoice_for
from bot.claims.texts import answers, applying, holds
from bot.identity import deep_link
from bot.models import Message
from bot.turns import Response, Turn, press_answer
from bot.words.phrases import Phrase
from pools import claiming
from pools.books import open_books
from pools.deadlines import stop_clocks
from pools.kit.bots import of_this_bot
from pools.models import Claim

State = Claim.State

_PENDING: dict[str, Phrase] = {
    State.HELD: answers.HELD,
    State.OFFERED: answers.OFFERED,
    State.WAITING: answers.WAITING,
    State.APPLIED: applying.IN_BRIEF,
}


def about_live_claim(turn: Turn, claim: Claim, changed: bool, place: int) -> Response:
    request = turn.request
    response = Response(f"{claim.pool.slug}: {'' if changed else 'already '}{claim.state}")
    if request.is_press:
        response.answer = _answer_press(turn, claim, changed, place)
    elif not request.is_private:
        response.replies = [_reply_in_group(turn, claim, changed, place)]
    if changed or not request.is_private:
        return response
    if claim.has_invoice and not _invoice_may_have_arrived(claim):
        response.replies = invoice_unless_queued(turn, claim)
    elif not (request.is_press and claim.collected_at):
        response.replies = with_follow_ups([card(turn, claim, Occasion.CLAIMED_AGAIN, place)])
    return response


def card(turn: Turn, claim: Claim, occasion: Occasion, place: int) -> Message:
    """For the holder's private chat alone."""
    first_look = claim.state == State.GRANTED and not claim.collected_at
    claiming.collect([claim])
    reply = turn.reply(card_of(claim, Occasion.NEWS if first_look else occasion, place).params())
    reply.claim, reply.drawn_for = claim, parties.standing_shown(claim)
    if first_look:
        reply.kind, reply.needs_pointer = Message.Kind.NEWS, True
    return reply


def question(turn: Turn, claim: Claim) -> Message:
    """Asks whether they really give the claim up."""
    text = question_about(claim)
    if warning := warning_about(turn.voice, claim):
        text = turn.voice.extended(text, warning)
    reply = turn.reply(text.params())
    reply.claim, reply.drawn_for = claim, claim.standing
    return reply


def invoice_unless_queued(turn: Turn, hold: Claim) -> list[Message]:
    earlier = _invoice_states(hold)
    if earlier & set(Message.PENDING):
        return []
    if not earlier:
        # They won in a channel before starting the bot. This invoice too may be held up.
        with open_books(hold.pool_id, "holder") as books:
            current = books.claims.filter(pk=hold.pk, state=State.HELD).first()
            if not current:
                return []
            stop_clocks([current])
    return [invoice_for(hold, turn.request.user.id, first=not earlier)]


def _answer_press(turn: Turn, claim: Claim, changed: bool, place: int) -> dict[str, Any]:
    if link := _link_if_needed(turn, claim, changed):
        return press_answer(url=link)
    text = turn.voice.plain(_brief(claim, changed), place=place, count=claim.party)
    return press_answer(text, alert=not turn.request.is_private)


def _reply_in_group(turn: Turn, claim: Claim, changed: bool, place: int) -> Message:
    voice, link = turn.voice, deep_link(turn.bot_username, claim.pool.link_name)
    will_be_told = claim.state == State.WAITING and turn.contacts.is_reachable(turn.holder)
    buttons = [voice.link(answers.OPEN_BOT_BUTTON, link)] if link and not will_be_told else []
    text = voice.message(_brief(claim, changed), buttons, place=place, count=claim.party)
    reply = turn.reply(text.params())
    if changed and claim.state in Claim.TAKING:
        # It may be all that they hear of their slot, so no flood may push it out.
        # A party can change more than once, and each time is told.
        again = f":{turn.request.message_id}" if parties.is_sized(claim) else ""
        reply.key = f"won-in-group:{claim.pk}{again}"
    return reply


def _link_if_needed(turn: Turn, claim: Claim, changed: bool) -> str:
    """For someone the bot cannot write to, or who has come back for a code, invoice or offer."""
    if turn.request.is_private:
        return ""
    came_for_it = not changed and (claim.code_id or claim.state in (*Claim.TIMED, State.APPLIED))
    needed = came_for_it or not turn.contacts.is_reachable(turn.holder)
    return deep_link(turn.bot_username, claim.pool.link_name) if needed else ""


def _brief(claim: Claim, changed: bool) -> Phrase:
    if claim.state == State.HELD and not claim.has_invoice:
        return worded(claim, holds.IN_BRIEF)
    return worded(claim, parties.in_brief(claim) or in_brief(claim, changed))


def in_brief(claim: Claim, changed: bool) -> Phrase:
    if claim.state != State.GRANTED:
        return _PENDING[claim.state]
    if not changed:
        return answers.ALREADY
    return answers.WON_CODE if claim.code_id else answers.WON


def _invoice_may_have_arrived(hold: Claim) -> bool:
    return bool(_invoice_states(hold) & {Message.State.SENT, Message.State.UNKNOWN})


def _invoice_states(hold: Claim) -> set[str]:
    invoices = hold.messages.filter(of_this_bot(), kind=Message.Kind.INVOICE)
    return set(invoices.values_list("state", flat=True))
