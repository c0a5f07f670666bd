"""Which code each winner gets. The codes go in the drawn order, whoever collects first.

A code is set aside for a winner when they are offered the prize. If they forfeit it, that code
goes to the reserve who takes their place. The caller has locked the pool.
"""

from collections.abc import Sequence
from operator import attrgetter

from pools.draws.models import Pick
from pools.models import Claim, Code, Pool


def codes_for(pool: Pool, claims: Sequence[Claim]) -> list[Code]:
    """The code in stock for each of these claims, which are being granted."""
    set_codes_aside(pool, claims)
    picks = Pick.objects.filter(claim__in=claims).select_related("code")
    codes = {pick.claim_id: pick.code for pick in picks}
    return [code for claim in claims if (code := codes[claim.pk])]


def set_codes_aside(pool: Pool, granting: Sequence[Claim] = ()) -> None:
    """Find a code for each of `granting` and each open offer that has none in stock."""
    stock = pool.codes.filter(state=Code.State.STOCK).order_by("pk")
    offers = Pick.objects.filter(claim__in=pool.claims.filter(state=Claim.State.OFFERED))
    groups = (offers, Pick.objects.filter(claim__in=granting))
    lacking = {pick for picks in groups for pick in picks.exclude(code__state=Code.State.STOCK)}
    if not lacking:
        return
    for picks in groups:
        stock = stock.exclude(pk__in=picks.exclude(code=None).values("code"))
    # Someone further ahead whose membership is still being checked keeps their turn.
    last = max(pick.place for pick in lacking)
    undecided = pool.draw.picks.filter(Pick.UNDECIDED, place__lt=last).order_by("place")
    ahead = list(undecided[: pool.remaining])
    line = sorted([*lacking, *ahead], key=attrgetter("place"))
    for pick, code_id in zip(line, stock.values_list("pk", flat=True)[: len(line)], strict=True):
        pick.code_id = code_id
    Pick.objects.bulk_update(lacking, ["code"], batch_size=250)
