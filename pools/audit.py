"""Every invariant of pools, checked against the rows as they stand at one instant."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import Count, Exists, F, OuterRef, Q, Subquery, Sum
from django.utils import timezone

from pools.models import Claim, Code, Event, LongAction, Payment, Pool
from pools.subjects import SUBJECTS

State = Claim.State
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
        return [
            f"{pool.slug}: {problem}"
            for pool in Pool.objects.order_by("slug")
            for check in (*checks, *(subject.audit for subject in SUBJECTS))
            for problem in check(pool)
        ] + [problem for subject in SUBJECTS for problem in subject.audit_all()]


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


def _slots(pool: Pool) -> Iterator[str]:
    taken = pool.claims.filter(state__in=Claim.TAKING).aggregate(n=Sum("party", default=0))["n"]
    if pool.capacity != pool.remaining + taken:
        yield f"capacity {pool.capacity} is not remaining {pool.remaining} + taken {taken}"
    live = pool.claims.filter(state__in=Claim.LIVE)
    if twice := live.values("holder").annotate(n=Count("pk")).filter(n__gt=1).count():
        yield f"{twice} holders have more than one live claim"
    # A lineup passes over some who wait, and has its own check.
    serving = pool.serves_waitlist(timezone.now()) and not pool.lineup_id
    if serving and live.filter(state=State.WAITING, party__lte=pool.remaining).exists():
        yield f"{pool.remaining} slots are free while people wait"


def _parties(pool: Pool) -> Iterator[str]:
    events = Event.objects.filter(claim=OuterRef("pk")).exclude(party=1).order_by()
    grown = pool.claims.filter(~Q(party=1) | Exists(events))
    sized = Event.objects.filter(claim=OuterRef("pk"), kind__in=SIZING).order_by("-pk")
    if astray := grown.exclude(party=Subquery(sized.values("party")[:1])).count():
        yield f"{astray} parties are not of the size that the ledger gives them"
    parties = pool.max_party > 1 or grown.filter(state__in=Claim.LIVE, party__gt=1).exists()
    if parties and (pool.uses_codes or pool.is_draw):
        yield "parties are mixed with codes or a draw"


def _ledger(pool: Pool) -> Iterator[str]:
    sums = pool.events.aggregate(
        capacity=Sum("capacity_change", default=0), taken=Sum("taken_change", default=0)
    )
    if sums["capacity"] != pool.capacity:
        yield f"capacity is {pool.capacity}, but the ledger says {sums['capacity']}"
    if sums["taken"] != pool.taken:
        yield f"{pool.taken} slots are taken, but the ledger says {sums['taken']}"
    moves = Event.objects.filter(claim=OuterRef("pk"), kind__in=State.values).order_by("-pk")
    claims = pool.claims.annotate(last_move=Subquery(moves.values("kind")[:1]))
    # A giveaway's reserves lose with no event of their own.
    agrees = Q(last_move=F("state")) | Q(state=State.LOST, last_move=State.ENTERED)
    if astray := claims.filter(Q(last_move=None) | ~agrees).count():
        yield f"{astray} claims are not in the state that the ledger gives them"


def _call_off(pool: Pool) -> Iterator[str]:
    event = pool.events.filter(kind=Event.Kind.CALLED_OFF).first()
    if bool(event) != bool(pool.called_off_at):
        yield "the pool and the ledger disagree on whether it is called off"
    if event and (given := pool.events.filter(pk__gt=event.pk, kind__in=Claim.LIVE).count()):
        yield f"{given} slots or places in line were given after the call-off"
    over = event and not pool.actions.running().filter(kind=LongAction.Kind.CALL_OFF).exists()
    if over and (left := pool.claims.filter(state__in=Claim.LIVE).count()):
        yield f"{left} claims are live although the call-off has ended"


def _codes(pool: Pool) -> Iterator[str]:
    if not (pool.uses_codes or pool.prizes):
        return
    usable = pool.codes.exclude(state=Code.State.RETIRED).count()
    if pool.uses_codes and usable != pool.capacity:
        yield f"capacity is {pool.capacity}, but {usable} codes are in stock or assigned"
    granted = pool.claims.filter(state=State.GRANTED)
    if pool.prizes:
        # Some named prizes have no codes.
        granted = granted.exclude(code=None)
        if astray := pool.codes.exclude(prize__range=(1, len(pool.prizes))).count():
            yield f"{astray} codes belong to none of the named prizes"
    if bare := granted.exclude(code__state=Code.State.ASSIGNED, code__pool=pool).count():
        yield f"{bare} granted claims have no assigned code"
    assigned = pool.codes.filter(state=Code.State.ASSIGNED)
    if stray := assigned.exclude(claim__state=State.GRANTED).count():
        yield f"{stray} assigned codes belong to no granted claim"
    if seen := pool.codes.filter(state=Code.State.STOCK, claim__isnull=False).count():
        yield f"{seen} codes are in stock although a claim has had them"
    if shown := pool.codes.filter(state=Code.State.STOCK, seen_at__isnull=False).count():
        yield f"{shown} codes are in stock although they have been shown as someone's"
    last = Event.objects.filter(code=OuterRef("pk")).order_by("-pk").values("kind")[:1]
    named = pool.codes.filter(pk__in=pool.events.exclude(code=None).values("code"))
    in_use = named.exclude(state=Code.State.RETIRED).annotate(last=Subquery(last))
    if revived := in_use.exclude(last=Event.Kind.RESTOCKED).count():
        yield f"{revived} replaced codes are in use although nobody has restocked them"


def _payments(pool: Pool) -> Iterator[str]:
    kept = pool.payments.filter(state=Payment.State.KEPT)
    good = {"claim__state": State.GRANTED, "claim__price_stars": F("amount")}
    if unearned := kept.count() - kept.filter(**good, claim__holder=F("holder")).count():
        yield f"{unearned} payments are kept without a granted claim of that payer and price"
    priced = pool.claims.filter(state=State.GRANTED, price_stars__gt=0)
    if unpaid := priced.exclude(payment__state=Payment.State.KEPT).count():
        yield f"{unpaid} granted claims have a price and no kept payment"
    steps = Event.objects.filter(payment=OuterRef("pk"), kind__in=PAYMENT_STATES).order_by("-pk")
    payments = pool.payments.annotate(last_step=Subquery(steps.values("kind")[:1]))
    groups = payments.values_list("state", "last_step").annotate(n=Count("pk"))
    if astray := sum(n for state, step, n in groups if PAYMENT_STATES.get(step) != state):
        yield f"{astray} payments are not in the state that the ledger gives them"
