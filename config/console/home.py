"""The overview as the admin's home page shows it to one user."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest

from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.admin.figures import pool_badge
from pools.approvals.panels import pools_with_applications
from pools.lineups.figures import fills_among

# About a screenful. The list of pools has the rest.
POOLS_SHOWN = 8


def home_context(request: HttpRequest) -> dict[str, Any]:
    figures = read_figures()
    warnings = find_warnings(figures)
    visible = [warning for warning in warnings if request.user.has_perm(warning.permission)]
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
        "warnings": visible,
        "hidden_warnings": len(warnings) - len(visible),
        "applications": pools_with_applications(figures.pools),
        "lineups": fills_among(figures.current_pools)[:POOLS_SHOWN],
        "pools": [
            (pool, shut, pool_badge(pool, figures.now, figures.draws.get(pool.pk)))
            for pool, shut in pools[:POOLS_SHOWN]
        ],
        "time_to_finish": _roughly(timedelta(seconds=seconds)) if seconds else "",
        "oldest_wait": _roughly(figures.now - oldest_at) if oldest_at else "",
        "heartbeat_age": _roughly(figures.now - heartbeat_at) if heartbeat_at else "",
    }


def _roughly(span: timedelta) -> str:
    """Django's `timesince` knows nothing shorter than a minute."""
    for unit, seconds in (("days", 86400), ("h", 3600), ("min", 60)):
        if span.total_seconds() >= 2 * seconds:
            return f"{span.total_seconds() / seconds:.0f} {unit}"
    return f"{max(span.total_seconds(), 1):.0f} s"
