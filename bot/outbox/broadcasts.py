"""Broadcasts: one row for each recipient under a unique key, queued a chunk at a time."""

import time
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from bot.models import Broadcast, Contact, Message
from bot.outbox import queue, rule
from bot.outbox.pacing import running_broadcasts
from bot.telegram import markup
from pools.kit import jobs
from pools.models import Claim, Pool

State = Broadcast.State
# A chunk holds SQLite's write lock for some tens of milliseconds.
CHUNK = 1000
STARS_PER_PAID_MESSAGE = 0.1


def parse_text(text: str) -> markup.Text:
    """Raise ValidationError for text that Telegram would refuse."""
    try:
        return markup.parse(text)
    except markup.MarkupError as error:
        raise ValidationError(str(error)) from None


def save_draft(
    key: str,
    text: str,
    actor: str,
    *,
    pool: Pool | None = None,
    paid: bool = False,
    start_at: datetime | None = None,
) -> Broadcast:
    """Create or change the draft with this key. One that has started is returned unchanged."""
    values = {"text": text, "pool": pool, "paid": paid, "start_at": start_at}
    Broadcast(key=key, created_by=actor, **values).clean_fields(exclude=["params", "totals"])
    fields = {**values, "params": parse_text(text).params()}
    broadcast, _ = Broadcast.objects.get_or_create(
        key=key, defaults={**fields, "created_by": actor}
    )
    Broadcast.objects.filter(pk=broadcast.pk, state=State.DRAFT).update(**fields)
    broadcast.refresh_from_db()
    return broadcast


def recipients(pool: Pool | None) -> QuerySet[Contact]:
    subscribers = Contact.objects.filter(subscribed=True, blocked=False, holder__banned=False)
    if not pool:
        return subscribers
    slots = Claim.objects.filter(pool=pool, holder=OuterRef("pk"), state=Claim.State.GRANTED)
    return subscribers.filter(Exists(slots))


def send_test(broadcast: Broadcast, chat_id: int) -> Message:
    """To one chat, unpaid and outside the broadcast's own count."""
    test = Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=broadcast.params)
    return queue.enqueue_one(test)


# These return whether they changed the broadcast.


def start(broadcast: Broadcast) -> bool:
    """Send it now, or at its `start_at`."""
    return _move(broadcast, State.RUNNING, State.DRAFT)


def pause(broadcast: Broadcast) -> bool:
    return _move(broadcast, State.PAUSED, State.RUNNING)


def resume(broadcast: Broadcast) -> bool:
    return _move(broadcast, State.RUNNING, State.PAUSED)


def cancel(broadcast: Broadcast) -> bool:
    """It stops at once. The sweep then cancels its rows, a chunk at a time."""
    return _move(broadcast, State.CANCELLED, State.DRAFT, State.RUNNING, State.PAUSED)


def _move(broadcast: Broadcast, to: str, *allowed: str) -> bool:
    moved = Broadcast.objects.filter(pk=broadcast.pk, state__in=allowed).update(state=to)
    broadcast.refresh_from_db()
    return bool(moved)


def progress(broadcast: Broadcast) -> dict[str, int]:
    """Its messages by state, every state present."""
    counts = dict.fromkeys(Message.State.values, 0)
    counts.update(broadcast.messages.values_list("state").annotate(Count("pk")))
    pruned = sum(counts.values()) < sum(broadcast.totals.values())
    return {**counts, **broadcast.totals} if pruned else counts


def queue_chunk(broadcast: Broadcast) -> int:
    """Queue the next recipients and return how many. 0 once there is nothing more to do."""
    started = time.monotonic()
    with transaction.atomic():
        unqueued = running_broadcasts(timezone.now()).filter(pk=broadcast.pk, all_queued=False)
        current = unqueued.select_for_update(no_key=True).first()
        if not current:
            return 0
        people = recipients(current.pool).filter(pk__gt=current.cursor).order_by("pk")
        chunk = list(people.values_list("pk", "chat_id")[:CHUNK])
        queue.enqueue(
            [
                Message(
                    chat_id=chat_id,
                    kind=Message.Kind.BROADCAST,
                    broadcast_id=current.pk,
                    key=f"broadcast:{current.pk}:{chat_id}",
                )
                for _, chat_id in chunk
            ]
        )
        current.cursor = chunk[-1][0] if chunk else current.cursor
        current.all_queued = len(chunk) < CHUNK
        current.save(update_fields=["cursor", "all_queued"])
    # Rest as long as the chunk took, so that intake gets the write lock and the processor too.
    time.sleep(0 if current.all_queued else time.monotonic() - started)
    return len(chunk)


@jobs.sweep("broadcasts")
def advance_all() -> None:
    """One step of every broadcast that is being queued, finishing or being cancelled."""
    cancelling = Broadcast.objects.filter(state=State.CANCELLED, totals={})
    jobs.for_each("broadcast", [*running_broadcasts(timezone.now()), *cancelling], _advance)


def _advance(broadcast: Broadcast) -> None:
    if broadcast.state == State.CANCELLED:
        _cancel_chunk(broadcast)
        _close(broadcast, Broadcast.objects.all())
    # Twice, to stay ahead of a paid broadcast's 1,000 a second.
    elif queue_chunk(broadcast) + queue_chunk(broadcast) == 0:
        _close(broadcast, Broadcast.objects.filter(state=State.RUNNING, all_queued=True))


@transaction.atomic
def _cancel_chunk(broadcast: Broadcast) -> None:
    # Holding many rows, it must wait for none: a batch of blocks takes them in its own order.
    free = broadcast.messages.select_for_update(no_key=True, skip_locked=True)
    queued = free.filter(state=Message.State.QUEUED).values_list("pk", flat=True)
    queue.cancel(Message.objects.filter(pk__in=list(queued[: 5 * CHUNK])), rule.BROADCAST_CANCELLED)


def _close(broadcast: Broadcast, allowed: QuerySet[Broadcast]) -> None:
    if not broadcast.messages.filter(state__in=Message.PENDING).exists():
        state = State.DONE if broadcast.state == State.RUNNING else broadcast.state
        allowed.filter(pk=broadcast.pk).update(state=state, totals=progress(broadcast))
