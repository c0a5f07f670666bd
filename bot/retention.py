"""Deleting old rows, a few at a time so that intake never waits long."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from bot.beside.models import Forward
from bot.models import CommandMark, Message, SeenUpdate
from bot.questions.models import AnswerMark
from pools.models import Payment
from pools.pruning import delete_in_chunks

# Longer than the 24 h for which Telegram redelivers, and shorter than the quiet week after which
# it starts its ids afresh.
KEEP_UPDATES = timedelta(hours=72)


def prune(stopping: Callable[[], bool] = lambda: False) -> dict[str, int]:
    """Failed or undelivered updates, unknown sends and owed refunds are never pruned."""
    now = timezone.now()
    updates = SeenUpdate.objects.filter(received_at__lt=now - KEEP_UPDATES)
    marks = CommandMark.objects.filter(marked_at__lt=now - KEEP_UPDATES)
    forwards = Forward.objects.filter(settled_at__lt=now - KEEP_UPDATES)
    forwards = forwards.exclude(state=Forward.State.SET_ASIDE)
    answer_marks = AnswerMark.objects.filter(marked_at__lt=now - KEEP_UPDATES)
    messages = (
        Message.objects.filter(settled_at__lt=now - settings.KEEP_MESSAGES)
        .exclude(state=Message.State.UNKNOWN)
        .exclude(payment__state=Payment.State.REFUND_OWED)
        # A post is edited for as long as its message is known.
        .filter(post=None, edited_post=None)
        # A tidy is deleted with its target.
        .exclude(Exists(Message.objects.filter(target=OuterRef("pk"), settled_at=None)))
    )
    pruned = {
        "updates": delete_in_chunks(updates.exclude(state=SeenUpdate.State.FAILED), stopping),
        "command marks": delete_in_chunks(marks, stopping),
        "messages": delete_in_chunks(messages, stopping),
    }
    pruned["command marks"] += delete_in_chunks(answer_marks, stopping)
    if forwarded := delete_in_chunks(forwards, stopping):
        pruned["forwarded updates"] = forwarded
    return pruned
