"""What a person's slots allow them in a lineup. Nothing here locks or changes anything.

A person's *slots* are their granted claims, holds and offers in one family. An offer to someone
who is at the limit is the offer of a switch, so it can only be accepted in place of another slot.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta

from django.db.models import Q, prefetch_related_objects
from django.utils import timezone

from pools import money, queries
from pools.admission import is_moved_to_another_day, last_moment_to_cancel, refusal_to_cancel
from pools.errors import Refusal
from pools.models import Claim, Lineup, Pool, Reason

State = Claim.State


def slots_of(holder_ids: Collection[int], family: int | None) -> dict[int, list[Claim]]:
    """By holder id, oldest first."""
    taking = [claim for claim in queries.claims_of(holder_ids) if claim.state in Claim.TAKING]
    prefetch_related_objects(taking, "pool")
    slots = defaultdict(list)
    for claim in sorted(taking, key=lambda claim: claim.pk):
        if claim.pool.family == family:
            slots[claim.holder_id].append(claim)
    return {holder_id: slots[holder_id] for holder_id in holder_ids}


def week_of(lineup: Lineup, option: Pool) -> date | None:
    """The Monday of the week in which the limit counts this option, if it counts by the week."""
    if not (lineup.weekly and option.starts_at):
        return None
    day = timezone.localdate(option.starts_at, option.zone)
    return day - timedelta(days=day.weekday())


def rivals(lineup: Lineup, option: Pool, slots: Sequence[Claim]) -> list[Claim]:
    """The slots that count against the limit together with one in `option`."""
    return [
        claim
        for claim in slots
        if claim.pool.lineup_id == lineup.pk
        and claim.pool_id != option.pk
        and week_of(lineup, claim.pool) == week_of(lineup, option)
    ]


def is_needed(lineup: Lineup, claim: Claim) -> bool:
    """Whether this claim, while it is granted, is what the lineup needs."""
    if lineup.needs_lineup_id:
        return claim.pool.lineup_id == lineup.needs_lineup_id
    return claim.pool_id == lineup.needs_pool_id


def lacks_needed(lineup: Lineup, slots: Sequence[Claim]) -> bool:
    needs = lineup.needs_pool_id or lineup.needs_lineup_id
    return bool(needs) and not any(c.state == State.GRANTED and is_needed(lineup, c) for c in slots)


def refusal_to_seat(
    lineup: Lineup, option: Pool, slots: Sequence[Claim], *, accepting: bool = False
) -> Refusal | None:
    """Of two open offers either can be accepted, so they do not count against each other."""
    if lacks_needed(lineup, slots):
        return Refusal.NEEDS_SLOT
    counted = [
        c for c in rivals(lineup, option, slots) if not (accepting and c.state == State.OFFERED)
    ]
    return Refusal.AT_LIMIT if len(counted) >= lineup.limit else None


def refusal_to_switch(old: Claim, option: Pool, party: int) -> Refusal | None:
    """Why this slot cannot be given up for one of that size in `option`."""
    deadline = old.state == State.GRANTED and last_moment_to_cancel(old)
    if old.code_is_seen:
        return Refusal.CODE_SEEN
    if old.checked_in_at:
        return Refusal.CHECKED_IN
    if deadline and timezone.now() >= deadline and not is_moved_to_another_day(old):
        return Refusal.TOO_LATE
    # Each new hold gets the full time, so switching to and fro would keep a seat for ever.
    if old.state == State.HELD and old.events.filter(reason=Reason.SWITCHED).exists():
        return Refusal.TOO_LATE
    if would_force_a_refund(old, option):
        return Refusal.TOO_LATE
    # What was paid counts, since a price may have changed. A gift is worth today's price.
    paid = old.price_stars if old.state == State.GRANTED else 0
    if (paid or old.pool.price_stars * old.party) != option.price_stars * party:
        return Refusal.PRICES_DIFFER
    owed = old.price if old.state == State.GRANTED else ""
    if (owed or money.times(old.pool.price, old.party)) != money.times(option.price, party):
        return Refusal.PRICES_DIFFER
    if option.price and not option.pay_at_door and owed and not old.is_paid:
        # What they were to pay at the door must be paid beforehand there.
        return Refusal.PRICES_DIFFER
    return Refusal.PARTY_SIZE if party > option.max_party else None


def switchable(
    lineup: Lineup, option: Pool, slots: Sequence[Claim], party: int | None
) -> list[Claim]:
    """The slots that someone at the limit could give up for `option`. None keeps each party."""
    others = rivals(lineup, option, slots)
    # Someone who is over the limit would still be over it.
    if len(others) > lineup.limit:
        return []
    return [old for old in others if not refusal_to_switch(old, option, party or old.party)]


def needing(claim: Claim) -> list[Lineup]:
    """The lineups for which this claim is, or was, the slot that they need."""
    needs = Q(needs_pool=claim.pool_id) | Q(needs_lineup__options=claim.pool_id)
    return list(Lineup.objects.filter(needs).distinct())


def dependents(lineups: Sequence[Lineup], holder_id: int, slots: Sequence[Claim]) -> list[Claim]:
    """Their claims in these lineups that must end if they have only these slots.

    A slot that has been used, or whose event is over, stays as a record.
    """
    lacking = [lineup for lineup in lineups if lacks_needed(lineup, slots)]
    if not lacking:
        return []
    live = Claim.objects.filter(holder=holder_id, state__in=Claim.LIVE, checked_in_at=None)
    found = live.filter(pool__lineup__in=lacking).select_related("pool").order_by("pk")
    return [claim for claim in found if not claim.pool.is_over(timezone.now())]


def would_end_with(claim: Claim, in_its_place: Pool | None = None) -> list[Claim]:
    """The holder's other claims that would end if this one did, directly or in turn."""
    if not (claim.pool.family and claim.state == State.GRANTED):
        return []
    slots = slots_of([claim.holder_id], claim.pool.family)[claim.holder_id]
    slots += [Claim(pool=in_its_place, state=State.GRANTED)] if in_its_place else []
    ending = [claim]
    for each in ending:
        left = [slot for slot in slots if slot not in ending]
        ending += [c for c in dependents(needing(each), claim.holder_id, left) if c not in ending]
    return ending[1:]


def would_force_a_refund(claim: Claim, in_its_place: Pool | None = None) -> bool:
    """Whether its end would refund a slot that the holder is not allowed to cancel."""
    ending = would_end_with(claim, in_its_place)
    return any(each.is_bought and refusal_to_cancel(each) for each in ending)
