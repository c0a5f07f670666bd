"""Sends whose outcome is unknown: proof that they arrived, and what an operator decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from bot import buttondata, queries
from bot.models import Attempt, Decision, Message
from bot.outbox import kinds, plainer, rule
from pools.kit.bots import of_this_bot

State = Message.State
Action = Decision.Action
DOUBTFUL = (Attempt.Result.IN_FLIGHT, Attempt.Result.UNKNOWN)


@dataclass(frozen=True)
class Sighting:
    """A person pressed a button of the bot's message, or replied to it."""

    chat_id: int
    message_id: int
    text: str
    button_data: str = ""


def prove_arrival(sightings: Sequence[Sighting]) -> None:
    """A message that Dibs knows no id for is one of those it had no answer about.

    If only one of them looks like it, that one arrived.
    """
    chat_ids = {sighting.chat_id for sighting in sightings}
    if all(each.kind in Message.REPEATABLE for each in queries.unproved_messages(chat_ids)):
        return
    # Each bot numbers the messages of a private chat for itself.
    own = Message.objects.filter(of_this_bot())
    chats = own.filter(chat_id__in=chat_ids)
    # A post that an operator marked as sent cannot be edited until a press gives its id.
    marked = Q(state=State.SENT, kind=Message.Kind.POST, telegram_message_id=None)
    doubtful = chats.filter(Q(state__in=[State.SENDING, State.UNKNOWN]) | marked)
    proofs = {}
    for seen in set(sightings):
        in_chat = own.filter(chat_id=seen.chat_id).exclude(kind__in=Message.REPEATABLE)
        if in_chat.filter(telegram_message_id=seen.message_id).exists():
            continue
        unanswered = in_chat.filter(telegram_message_id=None, attempts__result__in=DOUBTFUL)
        rows = list(unanswered.distinct().select_related("broadcast"))
        sent = [(row, plainer.content_to_send(row)) for row in rows]
        alike = [row for row, content in sent if seen.text and content.get("text") == seen.text]
        alike = alike or [
            row
            for row, content in sent
            if seen.button_data in buttondata.in_keyboard(content.get("reply_markup"))
        ]
        if len(alike) == 1:
            proofs[alike[0]] = seen.message_id
    # In the order in which a sender locks them to write their answers down.
    for message in sorted(proofs, key=attrgetter("pk")):
        proof = {"state": State.SENT, "telegram_message_id": proofs[message], "error": ""}
        _decide(doubtful, message, Action.PROVED, "holder", **proof)


# Each decision is about the attempt that `message` was read with, so a double click, or a page
# that has gone stale, changes nothing more. Each returns whether it changed the message.


def mark_sent(message: Message, actor: str) -> bool:
    unknown = Message.objects.filter(state=State.UNKNOWN)
    return _decide(unknown, message, Action.MARKED_SENT, actor, state=State.SENT)


def give_up(message: Message, actor: str) -> bool:
    """For an unknown, a failed or a queued message, but never for a refund."""
    rows = Message.objects.filter(state__in=[State.UNKNOWN, State.FAILED, State.QUEUED])
    rows = rows.exclude(kind=Message.Kind.REFUND)
    return _decide(rows, message, Action.GIVEN_UP, actor, state=State.CANCELLED)


def resend(message: Message, actor: str) -> bool:
    """For an unknown or a failed message that may still go. The person may then have it twice."""
    if rule.objection(message):
        return False
    rows = Message.objects.filter(state__in=[State.UNKNOWN, State.FAILED])
    again = {"state": State.QUEUED, "due_at": timezone.now(), "settled_at": None}
    # A single resent copy goes as a reply, so that it does not wait behind another broadcast.
    alone = {"priority": Message.Priority.REPLY} if message.broadcast_id else {}
    with transaction.atomic():
        kinds.handler_of(message).before_resend(message)
        return _decide(rows, message, Action.RESENT, actor, **again, **alone)


@transaction.atomic
def _decide(
    allowed: QuerySet[Message], message: Message, action: str, actor: str, **changes: Any
) -> bool:
    row = allowed.filter(pk=message.pk, attempt_number=message.attempt_number)
    if not row.update(**{"settled_at": timezone.now(), **changes}):
        return False
    Decision.objects.create(message=message, action=action, actor=actor)
    return True
