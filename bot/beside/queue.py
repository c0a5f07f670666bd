"""The updates that wait for the other bot: storing them, their order, and what becomes of them."""

import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.utils import timezone

from bot.beside.models import Forward
from bot.models import SeenUpdate
from bot.telegram.updates import Update
from pools.kit.bots import bot_id, of_this_bot

State = Forward.State

CHECKOUT = "pre_checkout_query"
QUERIES = (CHECKOUT, "callback_query", "shipping_query", "inline_query")
# An update is tried for as long as Telegram itself would go on trying.
QUERY_LIFETIME = timedelta(seconds=150)
LIFETIME = timedelta(hours=24)
# The seconds before each further try. The first six fit into the ten that a checkout has.
WAITS = (0.5, 0.5, 1, 1, 2, 2, 4, 8, 15, 30)
# How long a checkout keeps its place behind the person's earlier updates.
CHECKOUT_PATIENCE = timedelta(seconds=3)
# A lease is renewed during a call, so a killed process delays a person by at most this long.
LEASE = timedelta(seconds=15)
# A lane with more waiting updates than this is a backlog.
SHORT_LANE = 20
# The first pending update of each lane that has a backlog. It steps through the index from one such
# lane to the next, however long they are.
_HEADS_OF_BACKLOGS = """
    WITH RECURSIVE crowded (lane) AS (
        SELECT (SELECT lane FROM bot_forward WHERE is_backlog AND settled_at IS NULL
            ORDER BY lane LIMIT 1)
        UNION ALL
        SELECT (SELECT lane FROM bot_forward WHERE is_backlog AND settled_at IS NULL
            AND lane > crowded.lane ORDER BY lane LIMIT 1)
        FROM crowded WHERE crowded.lane IS NOT NULL
    ) SELECT (SELECT id FROM bot_forward WHERE settled_at IS NULL AND lane >= crowded.lane
        AND (%s = 0 OR bot_id IN (0, %s)) ORDER BY lane, id LIMIT 1)
    FROM crowded WHERE crowded.lane IS NOT NULL
"""

CUT_SHORT = "unknown: Dibs stopped during the call"
RESTORED = "Restored from a backup. It may have been delivered after the backup was made."

# This wakes the forwarder of this process, which would otherwise wait for its next poll.
wake = threading.Event()


def add(arrivals: Iterable[tuple[Update, datetime]]) -> None:
    """Call this in the transaction that marks them as seen, in the order in which they came."""
    now = timezone.now()
    rows = [_row(update, arrived_at, now) for update, arrived_at in arrivals]
    if rows:
        Forward.objects.bulk_create(rows)
        # It is the other bot's business, so Dibs keeps one copy, and only until its delivery.
        ids = [row.update_id for row in rows]
        SeenUpdate.objects.filter(of_this_bot(), update_id__in=ids).update(payload="")
        transaction.on_commit(wake.set)


def _row(update: Update, arrived_at: datetime, now: datetime) -> Forward:
    message = update.content.message
    return Forward(
        update_id=update.id,
        kind=update.kind,
        user_id=update.user_id,
        lane=update.user_id or update.chat_id or 0,
        body=update.body,
        is_payment=bool(message and (message.successful_payment or message.refunded_payment)),
        expires_at=arrived_at + QUERY_LIFETIME if update.kind in QUERIES else now + LIFETIME,
        received_at=now,
        due_at=now,
    )


def pending() -> QuerySet[Forward]:
    return Forward.objects.filter(settled_at=None)


def _waiting() -> QuerySet[Forward]:
    return pending().filter(state=State.WAITING)


@contextmanager
def _along_indexes() -> Iterator[None]:
    """A backlog grows faster than PostgreSQL's statistics, so it would sort one for each row."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        ways = ("sort", "bitmapscan", "seqscan")
        cursor.execute("; ".join(f"SET LOCAL enable_{way} = off" for way in ways))
        yield


@_along_indexes()
def lease(most: int, most_checkouts: int) -> list[Forward]:
    """Take those whose turn it is. Checkouts are counted apart, so a rush cannot delay them."""
    now = timezone.now()
    due = _waiting().filter(of_this_bot(), due_at__lte=now)
    live = due.exclude(kind__in=QUERIES, expires_at__lte=now).order_by("due_at")
    # Asked as a range, so that no planner can prefer to walk all updates in order of id.
    lane = pending().filter(of_this_bot(), lane__gte=OuterRef("lane")).order_by("lane", "pk")
    is_first = Q(pk=Subquery(lane.values("pk")[:1]))
    near = live.filter(is_backlog=False)
    checkouts = near.filter(kind=CHECKOUT, due_at__gt=now - QUERY_LIFETIME)
    urgent = checkouts.filter(is_first | Q(received_at__lte=now - CHECKOUT_PATIENCE))
    firsts = near.filter(is_first).exclude(kind=CHECKOUT).values_list("due_at", "pk")[:most]
    others = sorted([*firsts, *_due_in_backlogs(now)])[:most]
    ids = [*urgent.values_list("pk", flat=True)[:most_checkouts], *(pk for _, pk in others)]
    if not ids:
        return []
    with transaction.atomic(savepoint=False):
        # They are read again under the lock, since another process may have found them too.
        free = due.filter(pk__in=ids).select_for_update(no_key=True, skip_locked=True)
        rows = list(free.order_by("pk"))
        taken = Forward.objects.filter(pk__in=[row.pk for row in rows])
        taken.update(attempts=F("attempts") + 1, due_at=now + LEASE, is_backlog=False)
    for row in rows:
        row.attempts += 1
    return rows


def _due_in_backlogs(now: datetime) -> list[tuple[datetime, int]]:
    """The rows are judged here, so that the query has no other way to them than by their ids."""
    heads = Forward.objects.filter(pk__in=RawSQL(_HEADS_OF_BACKLOGS, [bot_id()] * 2))
    return [
        (row.due_at, row.pk)
        for row in heads.defer("body")
        if row.is_backlog and row.due_at <= now
        if not (row.kind in QUERIES and row.expires_at <= now)
    ]


@_along_indexes()
def mark_backlogs() -> None:
    """Take long lanes out of the search by `due_at`, where they would slow everybody else down.

    The mark decides only how an update is found, and never its turn, so no race can strand one.
    """
    unmarked = _waiting().filter(is_backlog=False, attempts=0).exclude(kind=CHECKOUT)
    # They are counted here, because to group them a database would walk the backlogs too.
    lanes = Counter(unmarked.order_by("due_at").values_list("lane", flat=True))
    if long := [lane for lane, rows in lanes.items() if rows > SHORT_LANE]:
        with transaction.atomic():
            free = unmarked.filter(lane__in=long).select_for_update(no_key=True, skip_locked=True)
            Forward.objects.filter(pk__in=free.values("pk")).update(is_backlog=True)


def renew(rows: Collection[Forward]) -> None:
    if rows:
        pending().filter(pk__in=[row.pk for row in rows]).update(due_at=timezone.now() + LEASE)


@_along_indexes()
def lapse() -> None:
    """End the queries that are too old, and the replies of processes that died."""
    now = timezone.now()
    idle = pending().filter(due_at__lte=now)
    too_old = idle.filter(state=State.WAITING, kind__in=QUERIES, expires_at__lte=now)
    for rows in (too_old.filter(is_backlog=False), too_old.filter(is_backlog=True)):
        # This looks first, because on SQLite even an update of no rows takes the write lock.
        if rows.exists():
            _end(rows, State.EXPIRED)
    if (orphans := idle.filter(state=State.REPLYING, is_backlog=False)).exists():
        _end(orphans, State.DELIVERED, reply=CUT_SHORT)


def note_delivered(rows: Sequence[Forward], reply: str = "") -> None:
    """The other bot has them, so this holds even if they were dropped during the call."""
    if rows:
        delivered = Forward.objects.filter(pk__in=[row.pk for row in rows])
        _end(delivered, State.DELIVERED, error="", reply=reply[:500])


def note_replying(row: Forward) -> None:
    pending().filter(pk=row.pk).update(state=State.REPLYING, body=b"", error="")


def note_failure(row: Forward, error: str, retry_after: int = 0) -> None:
    now = timezone.now()
    leased = _waiting().filter(pk=row.pk, attempts=row.attempts)
    due_at = now + timedelta(seconds=retry_after or WAITS[min(row.attempts, len(WAITS)) - 1])
    if due_at < row.expires_at:
        leased.update(error=error, due_at=due_at)
    elif row.kind in QUERIES:
        _end(leased, State.EXPIRED, error=error)
    else:
        leased.update(state=State.SET_ASIDE, error=error, settled_at=now)


def try_again(row: Forward) -> bool:
    """Queue an update that was set aside. It goes ahead of that person's later ones."""
    now = timezone.now()
    aside = Forward.objects.filter(of_this_bot(), pk=row.pk, state=State.SET_ASIDE)
    again = {"due_at": now, "expires_at": now + LIFETIME, "settled_at": None}
    return bool(aside.update(state=State.WAITING, **again))


def drop(rows: QuerySet[Forward], why: str) -> int:
    undelivered = rows.filter(state__in=[State.WAITING, State.SET_ASIDE])
    return _end(undelivered, State.DROPPED, error=why[:500])


def doubt_all() -> None:
    """After a restore, an operator decides which the other bot gets."""
    _end(_waiting().filter(kind__in=QUERIES), State.EXPIRED)
    _waiting().update(state=State.SET_ASIDE, error=RESTORED, settled_at=timezone.now())


def _end(rows: QuerySet[Forward], state: str, **also: str) -> int:
    return rows.update(state=state, body=b"", settled_at=timezone.now(), **also)
