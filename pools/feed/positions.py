"""Giving events their positions, after they have committed.

Ids are drawn before the commit, so across pools a lower id can appear after a higher one, and a
reader who went by ids would skip it. Here an event gets the next position when it is first found.
The writers pay nothing: whoever wants to read does the finding.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import F, Min, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from pools.feed.models import FeedHead, FeedRun
from pools.models import Event

# More than any page, and few enough to hold SQLite's write lock for only a moment.
EVENTS_A_STEP = 5000
# A transaction has this lock from before it draws an event's id until its end can be seen.
_OTHER_WRITERS = """
    SELECT 1 FROM pg_locks
    WHERE relation = %s::regclass AND mode = 'RowExclusiveLock'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND pid IS DISTINCT FROM pg_backend_pid() LIMIT 1
"""


class Place(NamedTuple):
    position: int
    event_id: int


def advance() -> int:
    """Give positions to some of the events that lack one. Returns the feed's last position."""
    head = current_head()
    if not head.gaps and not _unplaced(head).exists():
        return head.position
    with transaction.atomic():
        head = _locked_head()
        # Asked before the events are read, so that it speaks for whatever that read misses.
        gaps_are_final = bool(head.gaps) and not _others_are_writing()
        # One statement, in the order of ids: that keeps each pool's events in their own order.
        ids = list(_unplaced(head).order_by("pk").values_list("pk", flat=True)[:EVENTS_A_STEP])
        open_gaps = head.gaps
        if gaps_are_final:
            read_to = ids[-1] if len(ids) == EVENTS_A_STEP else head.highest_id
            open_gaps = [gap for gap in open_gaps if gap[1] > read_to]
        highest = max([head.highest_id, *ids[-1:]])
        gaps = list(_without([*open_gaps, [head.highest_id + 1, highest]], ids))
        _append(head, ids)
        # On SQLite there is one writer at a time, so a missing id stays missing.
        head.highest_id, head.gaps = highest, gaps if connection.vendor == "postgresql" else []
        head.save()
        return head.position


def end() -> int:
    """The last position, once everything that has committed has one."""
    position = current_head().position
    while (reached := advance()) - position >= EVENTS_A_STEP:
        position = reached
    return reached


def after(cursor: int, limit: int) -> list[Place]:
    runs = FeedRun.objects.filter(last_position__gt=cursor).order_by("last_position")[:limit]
    places = (
        Place(event_id + run.offset, event_id)
        for run in runs
        for event_id in range(max(run.first_id, cursor + 1 - run.offset), run.last_id + 1)
    )
    return list(islice(places, limit))


def count_after(cursor: int) -> int:
    later = FeedRun.objects.filter(last_position__gt=cursor)
    placed = later.aggregate(n=Sum(Least("length", F("last_position") - cursor), default=0))["n"]
    return int(placed) + _unplaced(current_head()).count()


def cursor_before(moment: datetime) -> int:
    """From here on come all the events since that moment, and perhaps a few from just before."""
    last = end()
    first_id = Event.objects.filter(at__gte=moment).aggregate(id=Min("pk"))["id"]
    if first_id is None:
        return last
    start = F("last_position") - Least("length", F("last_id") - first_id + 1)
    return int(
        FeedRun.objects.filter(last_id__gte=first_id).aggregate(n=Min(start, default=last))["n"]
    )


@transaction.atomic
def skip_lost_positions() -> None:
    """After a restore, go on above any cursor that a reader may have got since the backup.

    The clock's milliseconds are above an earlier restore's too, and fit JavaScript's numbers.
    """
    head = _locked_head()
    head.position = max(head.position, int(timezone.now().timestamp() * 1000))
    head.save()


def problems() -> Iterator[str]:
    """For the audit, which reads at one instant."""
    head = current_head()
    due = Event.objects.count() - _unplaced(head).count()
    if (placed := FeedRun.objects.aggregate(n=Sum("length", default=0))["n"]) != due:
        yield f"it has {placed} positions for {due} events"
    if FeedRun.objects.filter(last_position__gt=head.position).exists():
        yield "it has positions beyond its own end"


def signs_of_more() -> list[QuerySet[Any]]:
    """One of these has a row whenever `advance` has something to do."""
    highest = Coalesce(Subquery(FeedHead.objects.filter(pk=1).values("highest_id")), 0)
    return [Event.objects.filter(pk__gt=highest), FeedHead.objects.exclude(gaps=[])]


def current_head() -> FeedHead:
    return FeedHead.objects.filter(pk=1).first() or FeedHead(pk=1)


def _locked_head() -> FeedHead:
    return FeedHead.objects.select_for_update(no_key=True).get_or_create(pk=1)[0]


def _unplaced(head: FeedHead) -> QuerySet[Event]:
    ranges = Q(Q(pk__gt=head.highest_id), *(Q(pk__range=gap) for gap in head.gaps), _connector=Q.OR)
    # The lower bound keeps a scan in the order of ids from starting at the first event.
    return Event.objects.filter(ranges, pk__gte=head.gaps[0][0] if head.gaps else head.highest_id)


def _others_are_writing() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_OTHER_WRITERS, [Event._meta.db_table])
        return bool(cursor.fetchone())


def _without(ranges: Sequence[Sequence[int]], ids: Sequence[int]) -> Iterator[list[int]]:
    """What is left of ascending ranges once these ascending ids are taken out."""
    for first, last in ranges:
        for found in [*ids[bisect_left(ids, first) : bisect_right(ids, last)], last + 1]:
            if found > first:
                yield [first, found - 1]
            first = found + 1


def _append(head: FeedHead, ids: Sequence[int]) -> None:
    if not ids:
        return
    runs = list(FeedRun.objects.filter(last_position=head.position))
    for event_id in ids:
        if not runs or runs[-1].last_id != event_id - 1:
            runs.append(FeedRun(length=0))
        head.position += 1
        run = runs[-1]
        run.last_position, run.last_id, run.length = head.position, event_id, run.length + 1
    if runs[0].pk:
        runs.pop(0).save()
    FeedRun.objects.bulk_create(runs)
