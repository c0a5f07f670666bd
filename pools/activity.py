"""Whether anything has happened to pools lately, so that those of long ago cost nothing."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery

from pools.kit.signs import LATELY
from pools.models import Event, Pool

# How long a pool stays of interest after its end, or after its last change if it is sold out.
REMEMBERED = timedelta(days=7)
TIMES = ("opens_at", "closes_at", "starts_at", "ends_at")


def ledger_moved(now: datetime, within: timedelta = LATELY) -> QuerySet[Event]:
    """Only the newest event is read, because the ledger has no index of times."""
    newest = Event.objects.order_by("-pk").values("pk")[:1]
    return Event.objects.filter(pk=Subquery(newest), at__gt=now - within)


def times_came(now: datetime) -> QuerySet[Pool]:
    """The pools that have just opened, closed, begun or ended."""
    return Pool.objects.filter(_any_time("range", (now - LATELY, now)))


def pools_moved(now: datetime) -> list[QuerySet[Any]]:
    """The signs for a job whose work arises only from a change of a pool, or from its times."""
    return [ledger_moved(now), times_came(now)]


def changed_since(moment: datetime) -> QuerySet[Pool]:
    newest = Event.objects.filter(pool=OuterRef("pk")).order_by("-pk").values("at")[:1]
    return Pool.objects.alias(changed_at=Subquery(newest)).filter(changed_at__gt=moment)


def of_interest(now: datetime) -> QuerySet[Pool]:
    """All but those that have long ended, or have long been sold out with nothing to come."""
    since = now - REMEMBERED
    undrawn = Q(is_draw=True) & (Q(draw__drawn_at=None) | Q(draw__drawn_at__gt=since))
    unclosed = Pool.objects.unclosed(now)
    return Pool.objects.filter(
        Q(_any_time("gt", since) | undrawn, called_off_at=None)
        | Q(called_off_at__gt=since)
        | Q(pk__in=unclosed.filter(remaining__gt=0))
        | Q(pk__in=changed_since(since) & unclosed)
    )


def _any_time(lookup: str, value: object) -> Q:
    return Q(*((f"{name}__{lookup}", value) for name in TIMES), _connector=Q.OR)
