"""Deleting old rows, a few at a time so that intake never waits long."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from bot import queries
from bot.models import CommandMark, Forward, Message, SeenUpdate
from pools.models import Payment

# Longer than the 24 h for which Telegram redelivers, and shorter than the quiet week after which
# it starts its ids afresh.
KEEP_UPDATES = timedelta(hours=72)
CHUNK = 500
LOOK = 200 * CHUNK


def prune(stopping: Callable[[], bool] = lambda: False) -> dict[str, int]:
    """Failed or undelivered updates, unknown sends and owed refunds are never pruned."""
    now = timezone.now()
    updates = SeenUpdate.objects.filter(received_at__lt=now - KEEP_UPDATES)
    marks = CommandMark.objects.filter(marked_at__lt=now - KEEP_UPDATES)
    forwards = Forward.objects.filter(settled_at__lt=now - KEEP_UPDATES)
    forwards = forwards.exclude(state=Forward.State.SET_ASIDE)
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
        "updates": _delete(updates.exclude(state=SeenUpdate.State.FAILED), stopping),
        "command marks": _delete(marks, stopping),
        "messages": _delete(messages, stopping),
    }
    if forwarded := _delete(forwards, stopping):
        pruned["forwarded updates"] = forwarded
    return pruned


def _delete(rows: QuerySet[Any], stopping: Callable[[], bool]) -> int:
    deleted = 0
    while not stopping():
        # Many chunks at once: on a table that was never analysed, each look reads all of it.
        ids = sorted(rows.values_list("pk", flat=True)[:LOOK])
        for start in range(0, len(ids), CHUNK):
            started = time.monotonic()
            with queries.kept_plans():
                # Filtered again: an operator may have just resent one.
                by_model = rows.filter(pk__in=ids[start : start + CHUNK]).only("pk").delete()[1]
            deleted += by_model.get(rows.model._meta.label, 0)
            if stopping() or start + CHUNK >= len(ids):
                break
            # Rest as long as the chunk took, so that intake gets the write lock and the processor.
            time.sleep(time.monotonic() - started)
        if len(ids) < LOOK:
            break
    return deleted
