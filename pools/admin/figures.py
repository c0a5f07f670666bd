"""A pool in numbers: its state, its slots by state and their growth over time."""

from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Any

from django.db.models import Count, F, Max, Min, Q, Sum
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools.admin.display import moment, time_of
from pools.admin.panels import Panel
from pools.draws.models import Draw
from pools.errors import Refusal
from pools.kit.admin import badge
from pools.models import Claim, Pool

# Finer steps than this cannot be seen on a chart of this width.
CHART_STEPS = 150
# The curve ends here, in percent of the width and height, so that its last step is seen whole.
CHART_REACH = 97
OF_A_DROP = (*Claim.TAKING, Claim.State.WAITING, Claim.State.APPLIED)


@dataclass(frozen=True)
class Chart:
    """In percent, from the top left."""

    line: str
    total: int
    first: str | None
    last: str | None
    # None if the capacity is off the top.
    capacity_at: str | None


def pool_badge(pool: Pool, now: datetime | None = None, draw: Draw | None = None) -> SafeString:
    """A list passes each sealed giveaway's `draw`, to spare a query."""
    if pool.sealed and not pool.called_off_at:
        draw = draw or pool.draw
        stage = badge("delayed") if draw.obstacle else badge(draw.stage, draw.get_stage_display())
        return format_html("{} {}", stage, badge("paused")) if pool.paused else stage
    shut = pool.shut_because(now or timezone.now())
    if shut is Refusal.NOT_OPEN:
        early = badge(shut.value, "Not open yet")
        return format_html("{} {}", early, badge("paused")) if pool.paused else early
    if shut:
        return badge("empty" if shut is Refusal.NO_STOCK else shut.value)
    return badge(
        "open"
        if pool.remaining or not pool.kind.first_come
        else "full"
        if pool.capacity
        else "empty"
    )


def figures_of(pool: Pool) -> dict[str, Any]:
    """The context of `figures.html`."""
    by_state = pool.claims.values("state")
    states = list(
        by_state.annotate(claims=Count("pk"), slots=Sum("party"), low=Min("pk"), high=Max("pk"))
    )
    counts = {row["state"]: row["slots"] for row in states}
    claims = {row["state"]: row["claims"] for row in states}
    blocks = (
        _in_blocks(pool, max(row["high"] for row in states) - min(row["low"] for row in states))
        if states
        else []
    )
    return {
        "pool": pool,
        "state": pool_badge(pool),
        "opens": moment(pool.opens_at, pool),
        "closes": moment(pool.closes_at, pool),
        "starts": time_of(pool, "starts_at"),
        "ends": time_of(pool, "ends_at"),
        "called_off": moment(pool.called_off_at, pool),
        "unclosed": pool.is_unclosed(timezone.now()),
        "counts": {state.value: counts.get(state, 0) for state in OF_A_DROP},
        "tiles": [
            (state.value, counts.get(state, 0), claims.get(state, 0))
            for state in OF_A_DROP
            if state != Claim.State.APPLIED or pool.needs_approval or state in counts
        ],
        "has_parties": pool.max_party > 1 or counts != claims,
        "claims_made": sum(claims.values()),
        "uncollected": sum(block["uncollected"] for block in blocks),
        "chart": chart_of(pool, blocks) if blocks else None,
    }


def _in_blocks(pool: Pool, id_span: int) -> list[Any]:
    """A pool's ids rise with time, and dividing them is far cheaper than truncating dates."""
    blocks = pool.claims.values(block=F("pk") / (id_span // CHART_STEPS + 1))
    summed = blocks.annotate(
        count=Sum("party"),
        uncollected=Count("pk", filter=Q(state=Claim.State.GRANTED, collected_at=None)),
        first=Min("claimed_at"),
        last=Max("claimed_at"),
    )
    return sorted(summed, key=lambda block: block["last"])


def chart_of(pool: Pool, blocks: list[Any]) -> Chart:
    start, end = min(block["first"] for block in blocks), blocks[-1]["last"]
    totals = list(accumulate(block["count"] for block in blocks))
    # Against a far larger capacity the curve would be a flat line.
    top = max(totals[-1], pool.capacity if pool.capacity <= 4 * totals[-1] else 0)

    def height(count: int) -> str:
        return f"{100 - CHART_REACH * count / top:.2f}"

    line = "M0 100"
    for block, total in zip(blocks, totals, strict=True):
        begins, ends = (
            CHART_REACH * (block[edge] - start) / (end - start) if end > start else 0
            for edge in ("first", "last")
        )
        line += f"H{begins:.2f}L{ends:.2f} {height(total)}"
    return Chart(
        line=f"{line}H100",
        total=totals[-1],
        first=moment(start, pool),
        last=moment(end, pool),
        capacity_at=height(pool.capacity) if 0 < pool.capacity <= top else None,
    )


class FiguresPanel(Panel):
    section, live = "admin/pools/pool/figures.html", "figures"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        return figures_of(pool) if pool.kind.first_come else None
