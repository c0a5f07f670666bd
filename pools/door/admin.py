"""The door page. Each answer to it is HTML whose parts replace those with the same ids."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

from django import forms
from django.contrib.admin.models import CHANGE, LogEntry
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import BigIntegerField
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from pools.admin.display import moment, name_of
from pools.door import attendance, checkins, guests, passes, staff
from pools.door.checkins import Arrival, Verdict
from pools.errors import Refused
from pools.kit.admin import actor_of
from pools.models import Claim, Event, Pool

DOORS_LISTED = 50


@require_safe
def doors(request: HttpRequest) -> HttpResponse:
    """The nearest in time come first. An operator opens other pools' doors from their pages."""
    if not staff.keeps_doors(request.user):
        raise PermissionDenied
    pools = staff.doors_of(request.user).filter(called_off_at=None)
    if request.user.has_perm(staff.AT_EVERY_DOOR):
        pools = pools.exclude(starts_at=None)
    now = timezone.now()
    nearest = sorted(pools, key=lambda pool: abs((pool.starts_at or pool.created_at) - now))
    if len(nearest) == 1:
        return redirect("admin:door", nearest[0].slug)
    listed = [(pool, moment(pool.starts_at, pool)) for pool in nearest[:DOORS_LISTED]]
    return render(request, "admin/door/list.html", {**_frame(request), "doors": listed})


@require_safe
def door(request: HttpRequest, pool: Pool) -> HttpResponse:
    context = {**_frame(request), "pool": pool, "starts": moment(pool.starts_at, pool)}
    return render(request, "admin/door/page.html", {**context, "count": attendance.count_of(pool)})


@require_safe
def count(request: HttpRequest, pool: Pool) -> HttpResponse:
    return render(request, "admin/door/count.html", {"count": attendance.count_of(pool)})


# What is typed may be a pass, so it stays out of addresses.
@require_POST
def search(request: HttpRequest, pool: Pool) -> HttpResponse:
    typed = request.POST.get("text", "")[: passes.MAX_TYPED].strip()
    found = guests.find_guests(pool, typed)
    context = {
        "searched": bool(typed),
        "guests": [_guest(claim) for claim in found[: guests.MAX_SHOWN]],
        "has_more": len(found) > guests.MAX_SHOWN,
    }
    return render(request, "admin/door/guests.html", context)


@require_POST
def scan(request: HttpRequest, pool: Pool) -> HttpResponse:
    arrival = checkins.present_pass(pool, request.POST.get("text", ""), actor_of(request))
    return _arrived(request, pool, arrival)


@require_POST
def admit(request: HttpRequest, pool: Pool) -> HttpResponse:
    claim = get_object_or_404(pool.claims, pk=_number(request, "claim"))
    return _arrived(request, pool, checkins.check_in(claim, actor_of(request)))


@require_POST
def undo(request: HttpRequest, pool: Pool) -> HttpResponse:
    check_ins = pool.events.filter(kind=Event.Kind.CHECKED_IN)
    event = get_object_or_404(check_ins, pk=_number(request, "event"))
    claim = pool.claims.get(pk=event.claim_id or 0)
    try:
        if checkins.undo(claim, actor_of(request), event.pk):
            _log(request, claim, "Undid the check-in at the door.")
    except Refused as reason:
        return _verdict(request, pool, "not_undone", claim, reason=reason)
    return _verdict(request, pool, "undone", claim)


def _arrived(request: HttpRequest, pool: Pool, arrival: Arrival) -> HttpResponse:
    if arrival.claim and arrival.verdict is Verdict.ADMITTED:
        _log(request, arrival.claim, "Let in at the door.")
    event = arrival.check_in
    first = event and {"id": event.pk, "at": _clock(event.at, pool), "by": _who(event, request)}
    return _verdict(request, pool, arrival.verdict.value, arrival.claim, check_in=first)


def _verdict(
    request: HttpRequest, pool: Pool, verdict: str, claim: Claim | None, **more: Any
) -> HttpResponse:
    context = {"verdict": verdict, "guest": claim and _guest(claim), **more}
    return render(
        request, "admin/door/verdict.html", {**context, "count": attendance.count_of(pool)}
    )


def _guest(claim: Claim) -> dict[str, Any]:
    """All that the door learns of a person."""
    holder = claim.holder
    return {
        "claim": claim.pk,
        "name": name_of(holder),
        "username": holder.username if holder.name else "",
        "state": claim.state,
        "party": claim.party,
        "in_since": claim.checked_in_at and _clock(claim.checked_in_at, claim.pool),
    }


def _clock(at: datetime, pool: Pool) -> str | None:
    local = at.astimezone(pool.zone)
    is_today = local.date() == timezone.localdate(timezone=pool.zone)
    return f"{local:%H:%M:%S}" if is_today else moment(at, pool)


def _who(event: Event, request: HttpRequest) -> str:
    login = event.actor.removeprefix("admin:")
    return f"{login} (you)" if event.actor == actor_of(request) else login


def _log(request: HttpRequest, claim: Claim, what: str) -> None:
    """An account with a history is closed and never deleted, so its name stays its own."""
    rows: Any = [claim]
    LogEntry.objects.log_actions(request.user.pk or 0, rows, CHANGE, what)


def _number(request: HttpRequest, name: str) -> int:
    field = forms.IntegerField(min_value=0, max_value=BigIntegerField.MAX_BIGINT)
    try:
        number: int = field.clean(request.POST.get(name))
    except forms.ValidationError:
        raise BadRequest from None
    return number


def _frame(request: HttpRequest) -> dict[str, Any]:
    return {"has_console": not staff.keeps_doors_only(request.user)}


def _at_a_door(view: Callable[..., HttpResponse]) -> Any:
    @wraps(view)
    def guarded(request: HttpRequest, slug: str) -> HttpResponse:
        if not staff.keeps_doors(request.user):
            raise PermissionDenied
        if pool := staff.doors_of(request.user).filter(slug=slug.lower()).first():
            return view(request, pool)
        raise Http404

    return guarded


def urls(admin_view: Callable[..., Any]) -> list[URLPattern]:
    parts = {"count": count, "search": search, "scan": scan, "admit": admit, "undo": undo}
    return [
        path("door/", admin_view(doors), name="doors"),
        path("door/<slug:slug>/", admin_view(_at_a_door(door)), name="door"),
        *(
            path(f"door/<slug:slug>/{name}/", admin_view(_at_a_door(view)), name=f"door_{name}")
            for name, view in parts.items()
        ),
    ]
