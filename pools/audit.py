"""Every invariant of pools, checked against the rows as they stand at one instant.

Each query is about all pools, so their number does not grow with that of the pools.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import (
    Aggregate,
    Count,
    Exists,
    F,
    Max,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Sum,
    Value,
)
from django.db.models.functions import Coalesce
from django.utils import timezone

from pools.models import Claim, Code, Event, LongAction, Payment, Pool
from pools.subjects import SUBJECTS

State = Claim.State
Pools = dict[int, Pool]
# Each is a pool's id and a line.
Problems = Iterator[tuple[int, str]]
# The kinds of event that set the size of a party.
SIZING = (*State.values, Event.Kind.PARTY_CHANGED)
# The state that each kind of event leaves a payment in.
PAYMENT_STATES: dict[str, str] = {
    Event.Kind.PAID: Payment.State.KEPT,
    Event.Kind.REFUND_OWED: Payment.State.REFUND_OWED,
    Event.Kind.REFUNDED: Payment.State.REFUNDED,
}


def audit() -> list[str]:
    """What is broken, a line each. Safe to run during a rush."""
    checks = [_slots, _ledger, _parties, _call_off, _codes, _payments]
    with _snapshot():
        pools = Pool.objects.in_bulk()
        found = [problem for check in checks for problem in check(pools)]
        found += [problem for subject in SUBJECTS for problem in subject.audit()]
        found.sort(key=lambda problem: pools[problem[0]].slug)
        lines = [f"{pools[pool_id].slug}: {line}" for pool_id, line in found]
        return lines + [problem for subject in SUBJECTS for problem in subject.audit_all()]


def totals(rows: QuerySet[Any], total: Aggregate | None = None) -> Counter[int]:
    """By pool id, how many of these rows it has, or another total of them."""
    groups = rows.order_by().values_list("pool").annotate(total=total or Count("pk"))
    return Counter({pool_id: total for pool_id, total in groups if pool_id})


def by_pool(rows: QuerySet[Any], words: str) -> Problems:
    """A problem for each pool that has any of these rows: their number, and then the words."""
    return ((pool_id, f"{count} {words}") for pool_id, count in totals(rows).items())


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would take SQLite's write lock and stall intake.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _slots(pools: Pools) -> Problems:
    taken = totals(Claim.objects.filter(state__in=Claim.TAKING), Sum("party"))
    for pk, pool in pools.items():
        if pool.capacity != pool.remaining + taken[pk]:
            parts = f"remaining {pool.remaining} + taken {taken[pk]}"
            yield pk, f"capacity {pool.capacity} is not {parts}"
    live = Claim.objects.filter(state__in=Claim.LIVE)
    twice = live.values_list("pool", "holder").annotate(n=Count("pk")).filter(n__gt=1)
    for pk, count in Counter(pool_id for pool_id, *_ in twice).items():
        yield pk, f"{count} holders have more than one live claim"
    for pk in totals(live.filter(state=State.WAITING, party__lte=F("pool__remaining"))):
        # A lineup passes over some who wait, and has its own check.
        if pools[pk].serves_waitlist(timezone.now()) and not pools[pk].lineup_id:
            yield pk, f"{pools[pk].remaining} slots are free while people wait"


def _parties(pools: Pools) -> Problems:
    larger = Event.objects.exclude(party=1).exclude(claim=None)
    grown = Claim.objects.filter(~Q(party=1) | Exists(larger.filter(claim=OuterRef("pk"))))
    sized = Event.objects.filter(claim=OuterRef("pk"), kind__in=SIZING).order_by("-pk")
    astray = grown.exclude(party=Subquery(sized.values("party")[:1]))
    yield from by_pool(astray, "parties are not of the size that the ledger gives them")
    parties = totals(Claim.objects.filter(state__in=Claim.LIVE, party__gt=1))
    for pk, pool in pools.items():
        if (pool.max_party > 1 or parties[pk]) and (pool.uses_codes or pool.is_draw):
            yield pk, "parties are mixed with codes or a draw"


def _ledger(pools: Pools) -> Problems:
    capacity = totals(Event.objects.exclude(capacity_change=0), Sum("capacity_change"))
    taken = totals(Event.objects.exclude(taken_change=0), Sum("taken_change"))
    for pk, pool in pools.items():
        if capacity[pk] != pool.capacity:
            yield pk, f"capacity is {pool.capacity}, but the ledger says {capacity[pk]}"
        if taken[pk] != pool.taken:
            yield pk, f"{pool.taken} slots are taken, but the ledger says {taken[pk]}"
    moves = Event.objects.filter(claim=OuterRef("pk"), kind__in=State.values).order_by("-pk")
    claims = Claim.objects.alias(last_move=Coalesce(Subquery(moves.values("kind")[:1]), Value("")))
    # A giveaway's reserves lose with no event of their own.
    agrees = Q(last_move=F("state")) | Q(state=State.LOST, last_move=State.ENTERED)
    yield from by_pool(
        claims.filter(~agrees), "claims are not in the state that the ledger gives them"
    )


def _call_off(pools: Pools) -> Problems:
    first = totals(Event.objects.filter(kind=Event.Kind.CALLED_OFF), Min("pk"))
    for pk, pool in pools.items():
        if (pk in first) != bool(pool.called_off_at):
            yield pk, "the pool and the ledger disagree on whether it is called off"
    giving = Event.objects.filter(kind__in=Claim.LIVE)
    for pk, last in totals(giving.filter(pool__in=list(first)), Max("pk")).items():
        if last > first[pk]:
            given = giving.filter(pool=pk, pk__gt=first[pk])
            yield from by_pool(given, "slots or places in line were given after the call-off")
    going_on = totals(LongAction.objects.running().filter(kind=LongAction.Kind.CALL_OFF))
    left = Claim.objects.filter(state__in=Claim.LIVE, pool__in=first.keys() - going_on.keys())
    yield from by_pool(left, "claims are live although the call-off has ended")


def _codes(pools: Pools) -> Problems:
    named = {pk: len(pool.prizes) for pk, pool in pools.items() if pool.prizes}
    coded = [pk for pk, pool in pools.items() if pool.uses_codes or pool.prizes]
    codes = Code.objects.filter(pool__in=coded)
    usable = totals(codes.exclude(state=Code.State.RETIRED))
    for pk, pool in pools.items():
        if pool.uses_codes and (count := usable[pk]) != pool.capacity:
            yield pk, f"capacity is {pool.capacity}, but {count} codes are in stock or assigned"
    ranks = Code.objects.filter(pool__in=list(named)).values_list("pool", "prize")
    astray = Counter[int]()
    for pk, rank, count in ranks.annotate(Count("pk")):
        if not 1 <= rank <= named[pk]:
            astray[pk] += count
    for pk, count in astray.items():
        yield pk, f"{count} codes belong to none of the named prizes"
    # Some named prizes have no codes.
    granted = Claim.objects.filter(state=State.GRANTED, pool__in=coded)
    granted = granted.exclude(code=None, pool__in=list(named))
    its_code = Code.with_incoming.filter(pk=OuterRef("code"), pool=OuterRef("pool"))
    bare = granted.filter(~Exists(its_code.filter(state=Code.State.ASSIGNED)))
    yield from by_pool(bare, "granted claims have no assigned code")
    stray = codes.filter(state=Code.State.ASSIGNED).exclude(claim__state=State.GRANTED)
    yield from by_pool(stray, "assigned codes belong to no granted claim")
    stock = codes.filter(state=Code.State.STOCK)
    seen, shown = stock.filter(claim__isnull=False), stock.filter(seen_at__isnull=False)
    yield from by_pool(seen, "codes are in stock although a claim has had them")
    yield from by_pool(shown, "codes are in stock although they have been shown as someone's")
    about = Event.objects.filter(code=OuterRef("pk"))
    replaced = codes.filter(pk__in=Event.objects.exclude(code=None).values("code"))
    last = Subquery(about.order_by("-pk").values("kind")[:1])
    in_use = replaced.exclude(state=Code.State.RETIRED).alias(last=last)
    revived = in_use.exclude(last=Event.Kind.RESTOCKED)
    yield from by_pool(revived, "replaced codes are in use although nobody has restocked them")


def _payments(pools: Pools) -> Problems:
    kept = Payment.objects.filter(state=Payment.State.KEPT)
    good = {"claim__state": State.GRANTED, "claim__price_stars": F("amount")}
    unearned = totals(kept) - totals(kept.filter(**good, claim__holder=F("holder")))
    for pk, count in unearned.items():
        yield pk, f"{count} payments are kept without a granted claim of that payer and price"
    priced = Claim.objects.filter(state=State.GRANTED, price_stars__gt=0)
    unpaid = priced.exclude(payment__state=Payment.State.KEPT)
    yield from by_pool(unpaid, "granted claims have a price and no kept payment")
    steps = Event.objects.filter(payment=OuterRef("pk"), kind__in=PAYMENT_STATES).order_by("-pk")
    payments = Payment.objects.annotate(last_step=Subquery(steps.values("kind")[:1]))
    groups = payments.exclude(pool=None).values_list("pool", "state", "last_step")
    astray = Counter[int]()
    for pk, state, step, count in groups.annotate(n=Count("pk")):
        if PAYMENT_STATES.get(step) != state:
            astray[pk] += count
    for pk, count in astray.items():
        yield pk, f"{count} payments are not in the state that the ledger gives them"
