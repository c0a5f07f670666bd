"""Taking an endpoint's next deliveries, and making them from the feed as they are needed.

The endpoint's cursor moves in the transaction that makes them, so no death can lose an event.
"""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q, QuerySet, Subquery
from django.utils import timezone

from pools.feed import positions
from pools.feed.models import FeedHead
from pools.feed.types import TYPES
from pools.models import Event
from pools.webhooks.calls import LEASE
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint

# An endpoint that wants only some events looks through this many at a time.
LOOK_AHEAD = 1000


@transaction.atomic
def lease(endpoint_id: int, room: int, feed_end: int) -> tuple[Endpoint, list[DeliveryAttempt]]:
    """A lease that has run out is due like any other delivery: its worker has died."""
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(pk=endpoint_id)
    now = timezone.now()
    due = due_for(endpoint, now).order_by("due_at", "pk")
    deliveries = list(due[:room])
    if len(deliveries) < room and is_behind(endpoint, feed_end, now):
        _follow_feed(endpoint, room, feed_end, now)
        deliveries = list(due[:room])
    leased = Delivery.objects.filter(pk__in=[each.pk for each in deliveries])
    leased.update(state=Delivery.State.SENDING, due_at=now + LEASE)
    attempts = [DeliveryAttempt(delivery=each, at=now) for each in deliveries]
    return endpoint, DeliveryAttempt.objects.bulk_create(attempts)


def due_for(endpoint: Endpoint, now: datetime) -> QuerySet[Delivery]:
    """A test goes even to an endpoint that is paused or resting."""
    due = Delivery.objects.filter(endpoint=endpoint, due_at__lte=now)
    if endpoint.state == Endpoint.State.REMOVED:
        return due.none()
    return due if _takes_events(endpoint, now) else due.filter(event=None)


def signs_of_work(now: datetime) -> list[QuerySet[Any]]:
    """One of these has a row whenever `due_for` or `is_behind` would find something."""
    active = Endpoint.objects.filter(state=Endpoint.State.ACTIVE)
    feed_end = FeedHead.objects.filter(pk=1).values("position")
    due = Delivery.objects.filter(due_at__lte=now)
    return [
        due.filter(endpoint__in=active),
        due.filter(endpoint__in=Endpoint.objects.present(), event=None),
        active.filter(cursor__lt=Subquery(feed_end)),
        *(active.filter(Exists(more)) for more in positions.signs_of_more()),
    ]


def is_behind(endpoint: Endpoint, feed_end: int, now: datetime) -> bool:
    return endpoint.cursor < feed_end and _takes_events(endpoint, now)


def _takes_events(endpoint: Endpoint, now: datetime) -> bool:
    return endpoint.is_active and (endpoint.rests_until or now) <= now


def _follow_feed(endpoint: Endpoint, room: int, feed_end: int, now: datetime) -> None:
    wanted = _wanted_by(endpoint)
    places = positions.after(endpoint.cursor, LOOK_AHEAD if wanted else room)
    if wanted:
        events = Event.objects.filter(wanted, pk__in=[place.event_id for place in places])
        ids = set(events.values_list("pk", flat=True))
        chosen = [place for place in places if place.event_id in ids][:room]
    else:
        chosen = places
    # After a replay has moved the cursor back, some of them exist.
    Delivery.objects.bulk_create(
        [Delivery(endpoint=endpoint, event_id=place.event_id, due_at=now) for place in chosen],
        update_conflicts=True,
        unique_fields=["endpoint", "event"],
        update_fields=["state", "failures", "due_at", "settled_at"],
    )
    looked_at = chosen if len(chosen) == room else places
    endpoint.cursor = looked_at[-1].position if looked_at else feed_end
    endpoint.save(update_fields=["cursor"])


def _wanted_by(endpoint: Endpoint) -> Q:
    kinds = [kind for kind, name in TYPES.items() if name in endpoint.types]
    wanted = Q(kind__in=kinds) if endpoint.types else Q()
    if pools := list(endpoint.pools.values_list("pk", flat=True)):
        # An event of no pool, such as an erasure, goes to those who have asked for it by name.
        wanted &= Q(pool__in=pools) | Q(pool=None, kind__in=kinds)
    return wanted
