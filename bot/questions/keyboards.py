"""Taking away the keyboard that shares a phone number.

It is a reply keyboard, which no edit can reach. It stays in the app until a new message removes it.
"""

from collections.abc import Sequence
from typing import Any

from bot.models import Message
from bot.outbox.queue import enqueue
from bot.questions import texts as words
from bot.questions.models import AnswerMark
from bot.questions.prompts import message_about, prompts_in, subject_of
from bot.words.values import Html
from bot.words.voice import Voice
from pools.models import Claim, Event
from pools.models.questions import AnswerType

State = Message.State


def removal(claim: Claim, chat_id: int, note: Html) -> Message:
    params = Voice.to(claim.holder, claim.pool).join([note]).params()
    return message_about(claim, chat_id, params | {"reply_markup": {"remove_keyboard": True}})


def remove_unneeded(events: Sequence[Event], **signal: Any) -> None:
    """The claim has ended before they gave their number, or somebody else has given it."""
    for event in events:
        if not (event.claim and event.pool and event.pool.questions):
            continue
        is_answered_for_them = event.kind == Event.Kind.ANSWERED and event.actor != "holder"
        has_ended = event.kind in Claim.State.values and event.kind not in Claim.LIVE
        if is_answered_for_them or has_ended:
            enqueue(_removals(event.claim, needs_answer=is_answered_for_them))


def _removals(claim: Claim, *, needs_answer: bool) -> list[Message]:
    phones = {each.tag: each.text for each in claim.pool.asks if each.type == AnswerType.PHONE}
    if not phones or not (chat_id := claim.holder.telegram_id):
        return []
    # Only the chat's latest question counts, since the keyboard of a later one must stay.
    shown = prompts_in(chat_id).exclude(state__in=[State.CANCELLED, State.FAILED])
    if not (prompt := shown.order_by("pk").last()):
        return []
    claim_id, tag = subject_of(prompt)
    if claim_id != claim.pk or tag not in phones:
        return []
    # Their own answer has removed the keyboard already.
    if AnswerMark.objects.filter(claim=claim, question=tag, marked_at__gte=prompt.created_at):
        return []
    if needs_answer and not claim.answers.filter(question=phones[tag]).exists():
        return []
    note = Voice.to(claim.holder, claim.pool).line(words.PHONE_NOT_NEEDED)
    message = removal(claim, chat_id, note)
    message.key = f"keyboard-removal:{prompt.pk}"
    return [message]
