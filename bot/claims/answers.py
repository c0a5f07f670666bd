"""Answering where the person asked.

A change is told by `bot.claims.notices`, whoever caused it. This says only what changed nothing,
and what must be said on the spot.
"""

from typing import Any

from bot.claims.cards import Occasion, card_of
from bot.claims.gate import invitation
from bot.identity import deep_link
from bot.models import Message
from bot.payments.invoices import invoice_for
from bot.telegram.markup import Text
from bot.turns import Response, Turn, press_answer
from bot.words.phrases import Phrase
from bot.words.texts import answers, refusals
from bot.words.values import Value
from bot.words.voice import Voice
from pools import claiming
from pools.books import open_books
from pools.deadlines import stop_clocks
from pools.errors import Refusal
from pools.kit.bots import of_this_bot
from pools.models import Claim, Pool

State = Claim.State

REFUSALS = {
    Refusal.SOLD_OUT: refusals.SOLD_OUT,
    Refusal.NOT_OPEN: refusals.NOT_OPEN,
    Refusal.CLOSED: refusals.CLOSED,
    Refusal.CALLED_OFF: refusals.CALLED_OFF,
    Refusal.PAUSED: refusals.PAUSED,
    Refusal.BANNED: refusals.BANNED,
    Refusal.HAD_CODE: refusals.HAD_CODE,
    Refusal.NOT_MEMBER: refusals.NOT_MEMBER,
    Refusal.UNCHECKED: refusals.UNCHECKED,
    Refusal.CODE_SEEN: refusals.CODE_SEEN,
    Refusal.PAID: refusals.PAID,
    Refusal.NO_CLAIM: refusals.NO_CLAIM,
}
_PENDING: dict[str, Phrase] = {
    State.HELD: answers.HELD,
    State.OFFERED: answers.OFFERED,
    State.WAITING: answers.WAITING,
}


def word_refusal(voice: Voice, pool: Pool, refusal: Refusal, is_press: bool) -> dict[str, Any]:
    """The answer to a press, or the content of a reply."""
    if not is_press:
        return refusal_text(voice, pool, refusal).params()
    phrase, values, _ = _refusal_parts(pool, refusal)
    return press_answer(voice.plain(phrase, **values))


def refusal_text(voice: Voice, pool: Pool, refusal: Refusal) -> Text:
    phrase, values, join_url = _refusal_parts(pool, refusal)
    buttons = [voice.link(refusals.JOIN_BUTTON, join_url)] if join_url else []
    if refusal in (Refusal.NOT_MEMBER, Refusal.UNCHECKED):
        buttons.append(voice.button(refusals.AGAIN_BUTTON, f"claim:{pool.slug}"))
    return voice.message(phrase, buttons, **values)


def refuse(turn: Turn, pool: Pool, refusal: Refusal, words: dict[str, Any]) -> Response:
    outcome = f"{pool.slug}: {refusal}"
    if turn.request.is_press:
        return Response(outcome, answer=words)
    return Response(outcome, [turn.reply(words)])


def about_live_claim(turn: Turn, claim: Claim, changed: bool, place: int) -> Response:
    request = turn.request
    response = Response(f"{claim.pool.slug}: {'' if changed else 'already '}{claim.state}")
    if request.is_press:
        response.answer = _answer_press(turn, claim, changed, place)
    elif not request.is_private:
        response.replies = [_reply_in_group(turn, claim, changed, place)]
    if changed or not request.is_private:
        return response
    if claim.state == State.HELD and not _invoice_may_have_arrived(claim):
        response.replies = invoice_unless_queued(turn, claim)
    elif not (request.is_press and claim.collected_at):
        response.replies = [card(turn, claim, Occasion.CLAIMED_AGAIN, place)]
    return response


def card(turn: Turn, claim: Claim, occasion: Occasion, place: int) -> Message:
    """For the holder's private chat alone."""
    first_look = claim.state == State.GRANTED and not claim.collected_at
    claiming.collect([claim])
    reply = turn.reply(card_of(claim, Occasion.NEWS if first_look else occasion, place).params())
    reply.claim, reply.drawn_for = claim, claim.standing
    if first_look:
        reply.kind, reply.needs_pointer = Message.Kind.NEWS, True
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


def _refusal_parts(pool: Pool, refusal: Refusal) -> tuple[Phrase, dict[str, Value], str]:
    if refusal is not Refusal.NOT_MEMBER:
        return REFUSALS[refusal], {"time": pool.opens_at or ""}, ""
    name, join_url = invitation(pool)
    return refusals.NOT_MEMBER if name else refusals.NOT_MEMBER_UNNAMED, {"chat": name}, join_url


def _answer_press(turn: Turn, claim: Claim, changed: bool, place: int) -> dict[str, Any]:
    if link := _link_if_needed(turn, claim, changed):
        return press_answer(url=link)
    text = turn.voice.plain(in_brief(claim, changed), place=place)
    return press_answer(text, alert=not turn.request.is_private)


def _reply_in_group(turn: Turn, claim: Claim, changed: bool, place: int) -> Message:
    voice, link = turn.voice, deep_link(turn.bot_username, claim.pool.slug)
    will_be_told = claim.state == State.WAITING and turn.contacts.is_reachable(turn.holder)
    buttons = [voice.link(answers.OPEN_BOT_BUTTON, link)] if link and not will_be_told else []
    reply = turn.reply(voice.message(in_brief(claim, changed), buttons, place=place).params())
    if changed and claim.state in Claim.TAKING:
        # It may be all that they hear of their slot, so no flood may push it out.
        reply.key = f"won-in-group:{claim.pk}"
    return reply


def _link_if_needed(turn: Turn, claim: Claim, changed: bool) -> str:
    """For someone the bot cannot write to, or who has come back for a code, invoice or offer."""
    if turn.request.is_private:
        return ""
    came_for_it = not changed and (claim.code_id or claim.state in Claim.TIMED)
    needed = came_for_it or not turn.contacts.is_reachable(turn.holder)
    return deep_link(turn.bot_username, claim.pool.slug) if needed else ""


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
