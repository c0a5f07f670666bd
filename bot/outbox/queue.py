"""Putting messages into the queue, and taking back ones that have not left."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from bot import queries
from bot.models import Message
from pools.kit.signs import LATELY

Kind = Message.Kind
PRIORITIES: dict[str, int] = {
    Kind.POST: Message.Priority.POST,
    Kind.EDIT: Message.Priority.POST,
    Kind.REPLY: Message.Priority.REPLY,
    Kind.REMINDER: Message.Priority.REPLY,
    Kind.REVISION: Message.Priority.REPLY,
    Kind.LOGIN: Message.Priority.REPLY,
    Kind.NOTICE: Message.Priority.TIDY,
    Kind.TIDY: Message.Priority.TIDY,
    Kind.MENU: Message.Priority.TIDY,
    Kind.BROADCAST: Message.Priority.BROADCAST,
}
# A group takes 20 messages a minute, so a reply behind more than this would be stale on arrival.
MAX_WAITING_REPLIES = 20


def enqueue(messages: Sequence[Message]) -> None:
    """Queue in order, in the caller's transaction. A key that was used before queues nothing."""
    for message in messages:
        _prioritise(message)
    queries.add_messages(messages)


def enqueue_one(message: Message) -> Message:
    """Queue a message whose id the caller needs."""
    _prioritise(message)
    message.save()
    return message


def enqueue_replies(replies: Sequence[Message]) -> None:
    """Queue replies, but no duplicate of one that is waiting, and not too many for one chat."""
    if not replies:
        return
    waiting: dict[int, list[Any]] = defaultdict(list)
    unsettled = queries.unsettled_messages({reply.chat_id for reply in replies})
    for message in sorted(unsettled, key=attrgetter("pk")):
        if message.state == Message.State.QUEUED and message.priority != Message.Priority.TIDY:
            waiting[message.chat_id].append(message.params)
    fresh = []
    for reply in replies:
        ahead = waiting[reply.chat_id]
        if reply.claim_id or reply.key:
            needless = reply.params in ahead
        else:
            # Only the newest counts, or /stop, /start, /stop would end on the answer to /start.
            needless = reply.params in ahead[-1:] or len(ahead) >= MAX_WAITING_REPLIES
        if not needless:
            ahead.append(reply.params)
            fresh.append(reply)
    enqueue(fresh)


def lately_settled(now: datetime) -> QuerySet[Message]:
    """A sign for the jobs that follow up on how calls have ended."""
    return Message.objects.filter(settled_at__gt=now - LATELY)


def cancel(messages: QuerySet[Message], why: str) -> int:
    """Cancel those that are still queued. Nothing ever cancels a refund."""
    queued = messages.filter(state=Message.State.QUEUED).exclude(kind=Kind.REFUND)
    return queued.update(state=Message.State.CANCELLED, error=why, settled_at=timezone.now())


def cancel_for_chat(chat_id: int, why: str) -> None:
    cancel(Message.objects.filter(chat_id=chat_id), why)


def _prioritise(message: Message) -> None:
    message.priority = int(PRIORITIES.get(message.kind, Message.Priority.NEWS))
    if message.kind == Kind.EDIT:
        message.line = Message.LINE_OF_EDITS
    elif about := message.claim or message.payment:
        message.line = about.pool_id or 0
