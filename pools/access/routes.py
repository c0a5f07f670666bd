"""The one check that every request of a limited API key passes. An unlisted route is closed."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from django.apps import apps
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from pools.access.rules import Limits
from pools.models import Lineup

Check = Callable[[Limits, Mapping[str, Any]], object]

# The limits of the request that is being answered. Every paged list is cut down to them.
current: ContextVar[Limits | None] = ContextVar("limits", default=None)


def _anyone(limits: Limits, route: Mapping[str, Any]) -> bool:
    return True


def _pool(limits: Limits, route: Mapping[str, Any]) -> object:
    return limits.pool_named(route["slug"])


def _series(limits: Limits, route: Mapping[str, Any]) -> object:
    pool = limits.pool_named(route["slug"])
    return pool and limits.has_series_of(pool)


def _lineup(limits: Limits, route: Mapping[str, Any]) -> bool:
    return limits.has(Lineup, slug=route["slug"].lower())


def _row(label: str) -> Check:
    return lambda limits, route: limits.has(apps.get_model(label), pk=route["id"])


def _under(start: str, check: Check, ends: str) -> dict[str, Check]:
    return {f"{start}{end}/": check for end in ends.split()}


_POOL, _CLAIM = "pools/<slug:slug>/", "claims/<int:id>/"
# For reading alone.
READABLE: dict[str, Check] = {
    **dict.fromkeys(("pools/", "lineups/", "payments/", "events/"), _anyone),
    "holders/<path:holder>/claims/": _anyone,
    "lineups/<slug:slug>/": _lineup,
}
# For every method.
OPEN: dict[str, Check] = {
    _POOL: _pool,
    **_under(_POOL, _pool, "claims grants ledger links codes restock checkins call-off calendar"),
    **_under(_POOL, _pool, "post post/photo answers/moves receipts receipts/<int:id>/repaid"),
    **_under(_POOL, _pool, "draw draw/resume draw/winners draw/proof announce"),
    **_under(_POOL, _series, "series series/skips series/pattern"),
    **_under("lineups/<slug:slug>/", _lineup, "checkins announce"),
    _CLAIM: _row("pools.Claim"),
    **_under(_CLAIM, _row("pools.Claim"), "answers checkin release switch confirm"),
    **_under(_CLAIM, _row("pools.Claim"), "approve decline allow-again"),
    "links/<int:id>/revoke/": _row("pools.PersonalLink"),
    "actions/<int:id>/": _row("pools.LongAction"),
    "payments/<int:id>/": _row("pools.Payment"),
    "payments/<int:id>/refund/": _row("pools.Payment"),
    "broadcasts/": _anyone,
    "broadcasts/<int:id>/": _row("bot.Broadcast"),
}


def check(limits: Limits, request: Request) -> None:
    """The answer is the same for what is out of reach as for what does not exist."""
    if not _is_allowed(limits, request):
        raise NotFound("There is no such thing among the pools that this key is limited to.")


def _is_allowed(limits: Limits, request: Request) -> bool:
    match = request.resolver_match
    assert match
    name, is_read = match.route.removeprefix("api/v1/"), request.method in ("GET", "HEAD")
    allows = OPEN.get(name) or (READABLE.get(name) if is_read else None)
    if not (allows and allows(limits, match.kwargs)):
        return False
    # A query or a body can name another pool, or carry a change to the other dates of a series.
    given = request.query_params if is_read else _body_of(request)
    if given.get("pool") and not limits.has_name(given["pool"]):
        return False
    return not (given.get("later") and "slug" in match.kwargs) or bool(
        _series(limits, match.kwargs)
    )


def _body_of(request: Request) -> Mapping[str, Any]:
    """A file that is being uploaded is left unread."""
    is_json = request.content_type.lower().startswith("application/json")
    return request.data if is_json else {}


def without_other_names(limits: Limits, data: Any) -> None:
    """A pool's lineup, and what a lineup requires, may themselves be out of reach."""
    for row in data.get("results", [data]) if isinstance(data, dict) else ():
        for name in ("lineup", "requires") if isinstance(row, dict) else ():
            if row.get(name) and not limits.has_name(row[name]):
                row[name] = None
