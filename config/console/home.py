"""The overview as the admin's home page shows it to one user."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple, cast
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from bot.models import Chore, Message, SeenUpdate
from bot.operators.first_steps import steps_left
from config.monitoring.figures import Figures, read_figures
from config.monitoring.warnings import find_warnings
from pools.admin.display import page_of
from pools.admin.figures import pool_badge
from pools.approvals.panels import pools_with_applications
from pools.concerns import Concern
from pools.kit.counts import counted
from pools.lineups.figures import fills_among
from pools.models import Claim, Pool

# About a screenful. The list of pools has the rest.
POOLS_SHOWN = 8
# The warnings that ask for an operator's choice. The others say that something is broken.
DECISIONS = {
    *("unknown_sends", "news_failed", "failed_updates", "forwards_set_aside"),
    *("broadcast_failed", "money_owed", "restored"),
}


class Decision(NamedTuple):
    title: str
    path: str


def home_context(request: HttpRequest) -> dict[str, Any]:
    figures = read_figures()
    warnings = find_warnings(figures)
    visible = [warning for warning in warnings if request.user.has_perm(warning.permission)]
    troubles = [warning for warning in visible if not _asks_a_decision(warning)]
    newest_first = [
        (pool, pool.shut_because(figures.now))
        for pool in figures.current_pools[::-1]
        if not pool.lineup_id
    ]
    # Those in which a claim can succeed right now come first, with the giveaways.
    pools = sorted(
        newest_first, key=lambda row: not row[0].is_draw and bool(row[1] or not row[0].remaining)
    )
    seconds = figures.queue.seconds_to_finish
    oldest_at, heartbeat_at = figures.queue.oldest_at, figures.heartbeat_at
    return {
        "figures": figures,
        "troubles": troubles,
        "machinery_is_unwell": any(each.model in (Chore, Message, SeenUpdate) for each in troubles),
        "decisions": [*_in_pools(request, figures), *filter(_asks_a_decision, visible)],
        "steps": steps_left(cast(User, request.user)),
        "all_is_well": not warnings,
        "hidden_warnings": len(warnings) - len(visible),
        "lineups": fills_among(figures.current_pools)[:POOLS_SHOWN],
        "pools": [
            (pool, shut, pool_badge(pool, figures.now, figures.draws.get(pool.pk)))
            for pool, shut in pools[:POOLS_SHOWN]
        ],
        "time_to_finish": _roughly(timedelta(seconds=seconds)) if seconds else "",
        "oldest_wait": _roughly(figures.now - oldest_at) if oldest_at else "",
        "heartbeat_age": _roughly(figures.now - heartbeat_at) if heartbeat_at else "",
    }


def _asks_a_decision(warning: Concern) -> bool:
    return warning.key.partition(":")[0] in DECISIONS


def _in_pools(request: HttpRequest, figures: Figures) -> Iterator[Decision]:
    if not request.user.has_perm("pools.view_pool"):
        return

    def about(pool: Pool, words: str, path: str) -> Decision:
        return Decision(format_html("<bdi>{}</bdi>: {}", pool.title, words), path)

    for pool, count in pools_with_applications(figures.pools):
        path = reverse("admin:pools_pool_applicants", args=[pool.pk])
        yield about(pool, f"{counted(count, 'application')} to decide", path)
    if request.user.has_perm("pools.view_claim"):
        priced = {pool.pk: pool for pool in figures.pools if pool.price}
        unpaid = {"state__exact": Claim.State.HELD, "awaits__exact": Claim.Awaits.PAYMENT}
        holds = Claim.objects.filter(pool__in=priced, **unpaid).values_list("pool")
        for pk, count in holds.annotate(Count("pk")).order_by("-pool_id"):
            query = urlencode({"pool__id__exact": pk, **unpaid})
            path = f"{reverse('admin:pools_claim_changelist')}?{query}"
            yield about(priced[pk], f"{counted(count, 'payment')} to mark once received", path)
    for pool in figures.unclosed_pools[::-1]:
        if pool.awaits_stock:
            lacking = "codes to import" if pool.uses_codes else "prizes to add"
            yield about(pool, f"{lacking} before it opens", page_of(pool))


def _roughly(span: timedelta) -> str:
    """Django's `timesince` knows nothing shorter than a minute."""
    for unit, seconds in (("days", 86400), ("h", 3600), ("min", 60)):
        if span.total_seconds() >= 2 * seconds:
            return f"{span.total_seconds() / seconds:.0f} {unit}"
    return f"{max(span.total_seconds(), 1):.0f} s"
