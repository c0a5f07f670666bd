"""A giveaway's named prizes, and which code each winner gets.

The codes go in the drawn order, whoever collects first. A code is set aside for a winner when they
are offered the prize. If they forfeit it, that code goes to the reserve who takes their place.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Max, Q, QuerySet

from pools.draws import algorithm
from pools.draws.models import Pick
from pools.models import Claim, Code, Pool
from pools.models.pools import MAX_CAPACITY

# With these limits the list fits in a post beside the longest text.
MAX_PRIZES, MAX_NAME = 10, 64
_UNSTORABLE = re.compile("[\\x00-\\x1f\\ud800-\\udfff]")
CAPACITY_IS_THE_SUM = "The capacity of a giveaway with named prizes is the sum of their counts."


def read(given: Any) -> list[algorithm.Prize]:
    """The named prizes as they are stored. Raises ValidationError."""
    if not isinstance(given, list) or len(given) > MAX_PRIZES:
        raise ValidationError({"prizes": f"Give a list of at most {MAX_PRIZES} prizes."})
    named = [_read_one(each) for each in given]
    if total_of(named) > MAX_CAPACITY:
        raise ValidationError({"prizes": f"There can be at most {MAX_CAPACITY:,} in all."})
    return named


def _read_one(given: Any) -> algorithm.Prize:
    match given:
        case {"name": str(name), "count": int(count), **rest} if not rest and count is not True:
            # The digest has a line for each prize, so a name must not break its line.
            name = " ".join(name.split())
            if count > 0 and 0 < len(name) <= MAX_NAME and not _UNSTORABLE.search(name):
                return {"name": name, "count": count}
    why = f"Each prize needs a count of at least 1, and a name of up to {MAX_NAME} characters."
    raise ValidationError({"prizes": why})


def total_of(named: Sequence[algorithm.Prize]) -> int:
    return sum(prize["count"] for prize in named)


def check(pool: Pool) -> None:
    """Raise ValidationError if the pool's other settings or its codes do not fit its prizes."""
    if pool.prizes and pool.uses_codes:
        why = "A giveaway whose prizes are its codes cannot name them. Name them in a new one."
        raise ValidationError({"prizes": why})
    if pool.pk and pool.codes.aggregate(rank=Max("prize", default=0))["rank"] > len(pool.prizes):
        raise ValidationError({"prizes": "A prize that has codes must stay on the list."})


def servable(pool: Pool) -> QuerySet[Pick]:
    """The undecided picks, less those for which no code is left. The caller has the lock."""
    undecided = pool.draw.picks.filter(Pick.UNDECIDED)
    if not pool.prizes and pool.capacity >= pool.draw.prizes:
        return undecided
    if not pool.prizes:
        # The codes that are left are for the first in the order, however long a check takes.
        short = undecided.order_by("place")[pool.remaining :].first()
        return undecided.filter(place__lt=short.place) if short else undecided
    for stock, these in _stocks(pool):
        left = max(stock.count() - _offers(pool).filter(these).count(), 0)
        if short := undecided.filter(these).order_by("position")[left:].first():
            undecided = undecided.exclude(these, position__gte=short.position)
    return undecided


def codes_for(pool: Pool, claims: Sequence[Claim]) -> list[Code | None]:
    """The code for each of these claims, which are being granted. Some prizes have none."""
    set_codes_aside(pool, claims)
    picks = Pick.objects.filter(claim__in=claims).select_related("code")
    codes = {pick.claim_id: pick.code for pick in picks}
    return [codes[claim.pk] for claim in claims]


def set_codes_aside(pool: Pool, granting: Sequence[Claim] = ()) -> None:
    """Find a code for each of `granting` and each open offer that has none in stock."""
    for stock, these in _stocks(pool):
        groups = (_offers(pool).filter(these), Pick.objects.filter(these, claim__in=granting))
        lacking = {pick for picks in groups for pick in picks.exclude(code__state=Code.State.STOCK)}
        if not lacking:
            continue
        free = stock
        for picks in groups:
            free = free.exclude(pk__in=picks.exclude(code=None).values("code"))
        # Someone further ahead whose membership is still being checked keeps their turn.
        position, place = max(map(_turn, lacking))
        is_ahead = Q(position__lt=position) if position else Q(place__lt=place)
        ahead = sorted(pool.draw.picks.filter(Pick.UNDECIDED, these, is_ahead), key=_turn)
        ids = list(free.order_by("pk").values_list("pk", flat=True)[: len(lacking) + len(ahead)])
        line = sorted([*lacking, *ahead[: len(ids) - len(lacking)]], key=_turn)
        for pick, code_id in zip(line, ids, strict=True):
            pick.code_id = code_id
        Pick.objects.bulk_update(lacking, ["code"], batch_size=250)


def _stocks(pool: Pool) -> Iterator[tuple[QuerySet[Code], Q]]:
    """Each stock of codes that the pool has, and the picks that it is for."""
    stock = pool.codes.filter(state=Code.State.STOCK)
    if pool.uses_codes:
        yield stock, Q()
    for rank, span in enumerate(algorithm.spans_of(pool.prizes), 1):
        if rank in pool.draw.coded:
            yield stock.filter(prize=rank), Q(position__range=(span[0], span[-1]))


def _offers(pool: Pool) -> QuerySet[Pick]:
    """The winners who have yet to accept their prize, or to answer a question for it."""
    return Pick.objects.filter(claim__in=pool.claims.filter(state__in=Claim.TIMED))


def _turn(pick: Pick) -> tuple[int, int]:
    return pick.position, pick.place
