"""Which of the bot's old rows are deleted."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from bot.models import CommandMark, Message, SeenUpdate
from pools.models import Payment
from pools.pruning import delete_in_chunks

# This is longer than the 24 hours for which Telegram redelivers an update, and shorter than the
# quiet week after which it starts its ids afresh.
KEEP_UPDATES = timedelta(hours=72)

OlderThan = Callable[[datetime], QuerySet[Any]]
_of_subjects: list[tuple[str, OlderThan]] = []


def also_prune(counted_as: str, older_than: OlderThan) -> None:
    """Let a subject's rows be kept for as long as updates are."""
    _of_subjects.append((counted_as, older_than))


def prune() -> dict[str, int]:
    """Failed or undelivered updates, unknown sends and owed refunds are never pruned."""
    now = timezone.now()
    before = now - KEEP_UPDATES
    updates = SeenUpdate.objects.filter(received_at__lt=before)
    messages = (
        Message.objects.filter(settled_at__lt=now - settings.KEEP_MESSAGES)
        .exclude(state=Message.State.UNKNOWN)
        .exclude(payment__state=Payment.State.REFUND_OWED)
        # A post can be edited only for as long as its message is known.
        .filter(post=None, edited_post=None)
        # Deleting a message would also delete an edit of it that is still waiting.
        .exclude(Exists(Message.objects.filter(target=OuterRef("pk"), settled_at=None)))
    )
    pruned = {
        "updates": delete_in_chunks(updates.exclude(state=SeenUpdate.State.FAILED)),
        "command marks": delete_in_chunks(CommandMark.objects.filter(marked_at__lt=before)),
        "messages": delete_in_chunks(messages),
    }
    for name, older_than in _of_subjects:
        if count := delete_in_chunks(older_than(before)):
            pruned[name] = pruned.get(name, 0) + count
    return pruned
