"""Making and changing lineups, and switching between their options.

Bad values raise Django's ValidationError, by field. No change takes anybody's slot away.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from pools import claiming
from pools.books import open_books
from pools.errors import Refusal, Refused
from pools.lifecycle import find_pool
from pools.lineups import rules
from pools.locks import lock_holder, lock_pools
from pools.models import Claim, Event, Holder, Lineup, Pool

CHANGEABLE = (
    "title",
    "description",
    "translations",
    "listed",
    "limit",
    "weekly",
    "capacity",
    "needs",
)
RULES = {"limit", "weekly", "needs"}


def find_lineup(slug: str) -> Lineup:
    if lineup := Lineup.objects.filter(slug=slug.lower()).first():
        return lineup
    raise Refused(f"There is no lineup named {slug}.")


def find_needed(slug: str) -> Pool | Lineup:
    try:
        return Lineup.objects.filter(slug=slug.lower()).first() or find_pool(slug)
    except Refused:
        raise Refused(f"There is no pool or lineup named {slug}.") from None


@transaction.atomic
def create_lineup(slug: str, actor: str, options: Collection[Pool] = (), **fields: Any) -> Lineup:
    """`fields` are those of `change_lineup`."""
    lineup = Lineup(slug=slug.lower(), title=slug)
    lineup.clean_fields()
    taken = ValidationError({"slug": f"A pool or lineup named {lineup.slug} already exists."})
    if Pool.objects.filter(Q(slug=lineup.slug) | Q(date_slug=lineup.slug)).exists():
        raise taken
    try:
        lineup.save()
    except IntegrityError:
        raise taken from None
    return change_lineup(
        lineup, actor, add=options, **fields | {"title": fields.get("title") or slug}
    )


@transaction.atomic
def change_lineup(
    lineup: Lineup,
    actor: str,
    add: Collection[Pool] = (),
    remove: Collection[Pool] = (),
    **changes: Any,
) -> Lineup:
    """Write only the given fields. `needs` is a pool, a lineup or None."""
    if fixed := set(changes) - set(CHANGEABLE):
        raise ValidationError(dict.fromkeys(sorted(fixed), "This cannot be changed."))
    with _regrouping(lineup, [*add, *remove], changes.get("needs")) as lineup:
        changed = {name for name, value in changes.items() if getattr(lineup, name) != value}
        for name in changed - {"needs"}:
            setattr(lineup, name, changes[name])
        if "needs" in changed:
            needs = changes["needs"]
            lineup.needs_pool = needs if isinstance(needs, Pool) else None
            lineup.needs_lineup = needs if isinstance(needs, Lineup) else None
        lineup.clean_fields(exclude=["remaining", "family"])
        left = lineup.options.filter(pk__in=[pool.pk for pool in remove])
        touched = list(left)
        if left.update(lineup=None):
            # Whoever got in by a slot in one of these keeps what they have.
            lineup.needed_by.update(ruled_at=timezone.now())
        if _gather(lineup, add) or changed & RULES:
            lineup.ruled_at = timezone.now()
        _refuse_a_circle(lineup)
        _count_seats(lineup)
        lineup.save()
    now = timezone.now()
    for pool in (*touched, *lineup.options.filter(called_off_at=None).order_by("pk")):
        if not pool.is_over(now):
            with open_books(pool.pk, actor) as books:
                # The event has the option's posts edited, and more room may serve its waitlist.
                books.record(Event.Kind.CHANGED, "lineup")
                books.slots_came_free = True
    lineup.refresh_from_db()
    return lineup


@contextmanager
def _regrouping(lineup: Lineup, pools: list[Pool], needs: Pool | Lineup | None) -> Iterator[Lineup]:
    """Lock every family that the change may touch, and afterwards work out the families anew."""
    pools = [*pools, needs] if isinstance(needs, Pool) else pools
    named = [lineup.pk, *([needs.pk] if isinstance(needs, Lineup) else [])]
    rows, locked = Lineup.objects.order_by("pk"), set[int]()
    while True:
        theirs = Pool.objects.filter(pk__in=[pool.pk for pool in pools]).exclude(family=None)
        families = {
            family or pk for pk, family in rows.filter(pk__in=named).values_list("pk", "family")
        }
        families.update(filter(None, theirs.values_list("family", flat=True)))
        # Another operator may have regrouped them while we waited.
        if families <= locked:
            break
        list(rows.filter(pk__in=families).select_for_update(no_key=True))
        locked |= families
    members = Q(family__in=locked) | Q(pk__in=[pool.pk for pool in pools])
    pool_ids = [
        pool.pk
        for pool in lock_pools(list(Pool.objects.filter(members).values_list("pk", flat=True)))
    ]
    yield rows.get(pk=lineup.pk)
    Pool.objects.filter(pk__in=pool_ids).update(family=None)
    _set_families(list(rows.filter(Q(family__in=locked) | Q(pk__in=named))))


def _set_families(lineups: list[Lineup]) -> None:
    """A lineup needs at most one other thing, so a family is a tree. Its root names it."""
    roots = {lineup.pk: _needs_in_turn(lineup)[-1] for lineup in lineups}
    for lineup in lineups:
        root = roots[lineup.pk]
        # Lineups that need the same lone pool are one family too.
        alike = [
            each.pk
            for each in roots.values()
            if root.needs_pool_id and each.needs_pool_id == root.needs_pool_id
        ]
        family = min([root.pk, *alike])
        Lineup.objects.filter(pk=lineup.pk).update(family=family)
        Pool.objects.filter(Q(lineup=lineup) | Q(pk=lineup.needs_pool_id or 0)).update(
            family=family
        )


def _needs_in_turn(lineup: Lineup) -> list[Lineup]:
    """It, the lineup that it needs or whose option it needs, and so on. A circle comes twice."""
    chain = [lineup]
    while chain[-1] not in chain[:-1]:
        last = chain[-1]
        needed = Q(pk=last.needs_lineup_id or 0) | Q(options=last.needs_pool_id or 0)
        if not (further := Lineup.objects.filter(needed).first()):
            break
        chain.append(lineup if further == lineup else further)
    return chain


def _refuse_a_circle(lineup: Lineup) -> None:
    if lineup in _needs_in_turn(lineup)[1:]:
        raise ValidationError({"needs": "It would need a slot in itself, so nobody could get in."})


def _gather(lineup: Lineup, pools: Collection[Pool]) -> int:
    joining = Pool.objects.filter(pk__in=[pool.pk for pool in pools]).exclude(lineup=lineup)
    for pool in joining:
        if not pool.kind.first_come:
            raise ValidationError(
                {"options": f"{pool.slug} is a giveaway, which cannot be an option."}
            )
        if pool.lineup:
            raise ValidationError({"options": f"{pool.slug} is an option of {pool.lineup.slug}."})
    return joining.update(lineup=lineup)


def seats_taken(lineup: Lineup) -> int:
    return int(lineup.options.aggregate(n=Sum(F("capacity") - F("remaining"), default=0))["n"])


def _count_seats(lineup: Lineup) -> None:
    if lineup.capacity is None:
        lineup.remaining = None
    elif (taken := seats_taken(lineup)) > lineup.capacity:
        why = f"The shared capacity cannot be less than the {taken:,} seats that are taken."
        raise ValidationError({"capacity": why})
    else:
        lineup.remaining = lineup.capacity - taken


def over_the_limit(lineup: Lineup) -> dict[Holder, list[Claim]]:
    """Who has more slots and holds than it allows, as after gathering pools. They keep them."""
    firm = Claim.objects.filter(
        pool__lineup=lineup, state__in=[Claim.State.GRANTED, Claim.State.HELD]
    )
    many = firm.values("holder").annotate(n=Count("pk")).filter(n__gt=lineup.limit)
    claims = list(
        firm.filter(holder__in=many.values("holder"))
        .select_related("holder", "pool")
        .order_by("pk")
    )
    counts = Counter((c.holder_id, rules.week_of(lineup, c.pool)) for c in claims)
    over: dict[Holder, list[Claim]] = {}
    for claim in claims:
        if counts[claim.holder_id, rules.week_of(lineup, claim.pool)] > lineup.limit:
            over.setdefault(claim.holder, []).append(claim)
    return over


@transaction.atomic
def switch(claim: Claim, option: Pool, actor: str) -> claiming.Result:
    """The holder has a slot in `option` in place of this one, or else keeps it and is refused."""
    claimant = claiming.Claimant(lock_holder(claim.holder.key), replaces=claim.pk)
    option = Pool.objects.get(pk=option.pk)
    if not option.lineup_id or option.pk == claim.pool_id:
        return claiming.Result(refusal=Refusal.NOT_AN_OPTION)
    (result,) = claiming.claim_slots(option, [claimant], actor)
    return result
