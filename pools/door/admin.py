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

from pools.admin.display import moment, name_of, time_of
from pools.door import attendance, checkins, guests, passes, staff
from pools.door.checkins import Arrival, Verdict
from pools.door.doors import Door, claims_at
from pools.errors import Refused
from pools.kit.admin import actor_of
from pools.models import Claim, Event, Lineup, Pool
from pools.receipts import confirming

DOORS_LISTED = 50


@require_safe
def doors(request: HttpRequest) -> HttpResponse:
    """Lists the events nearest in time first. Other pools' doors open from their own pages."""
    if not staff.keeps_doors(request.user):
        raise PermissionDenied
    pools = staff.doors_of(request.user).filter(called_off_at=None)
    if request.user.has_perm(staff.AT_EVERY_DOOR):
        pools = pools.exclude(starts_at=None)
    now, lineups = timezone.now(), staff.lineup_doors_of(request.user).in_bulk()
    nearest: dict[Door, str | None] = {}
    for pool in sorted(pools, key=lambda pool: abs((pool.starts_at or pool.created_at) - now)):
        nearest.setdefault(lineups.get(pool.lineup_id or 0, pool), time_of(pool, "starts_at"))
    listed = list(nearest.items())[:DOORS_LISTED]
    if len(listed) == 1:
        return redirect("admin:door", listed[0][0].slug)
    return render(request, "admin/door/list.html", {**_frame(request), "doors": listed})


@require_safe
def page(request: HttpRequest, door: Door) -> HttpResponse:
    starts = time_of(door, "starts_at") if isinstance(door, Pool) else "All options"
    context = {**_frame(request), "pool": door, "starts": starts}
    count = attendance.count_at_the_door(door)
    return render(request, "admin/door/page.html", {**context, "count": count})


@require_safe
def count(request: HttpRequest, door: Door) -> HttpResponse:
    return render(request, "admin/door/count.html", {"count": attendance.count_at_the_door(door)})


# What is typed may be a pass, so it is posted and stays out of addresses.
@require_POST
def search(request: HttpRequest, door: Door) -> HttpResponse:
    typed = _typed(request)
    return _list(request, door, "admin/door/guests.html", typed, guests.find_guests(door, typed))


@require_POST
def enter(request: HttpRequest, door: Door) -> HttpResponse:
    """Enter was pressed. A pass, good or bad, gets a verdict, and a name only lists people."""
    typed = _typed(request)
    found = guests.find_guests(door, typed)
    if passes.claim_with(typed) or (not found and passes.resembles_a_pass(typed)):
        return scan(request, door)
    return _list(request, door, "admin/door/entered.html", typed, found)


def _typed(request: HttpRequest) -> str:
    return request.POST.get("text", "")[: passes.MAX_TYPED].strip()


def _list(
    request: HttpRequest, door: Door, template: str, typed: str, found: list[Claim]
) -> HttpResponse:
    context = {
        "searched": bool(typed),
        "guests": [_guest(claim, door) for claim in found[: guests.MAX_SHOWN]],
        "has_more": len(found) > guests.MAX_SHOWN,
    }
    return render(request, template, context)


@require_POST
def scan(request: HttpRequest, door: Door) -> HttpResponse:
    arrival = checkins.present_pass(door, request.POST.get("text", ""), actor_of(request))
    return _arrived(request, door, arrival)


@require_POST
def admit(request: HttpRequest, door: Door) -> HttpResponse:
    claim = get_object_or_404(claims_at(door), pk=_number(request, "claim"))
    return _arrived(request, door, checkins.check_in(claim, actor_of(request)))


@require_POST
def undo(request: HttpRequest, door: Door) -> HttpResponse:
    check_ins = Event.objects.filter(kind=Event.Kind.CHECKED_IN, claim__in=claims_at(door))
    event = get_object_or_404(check_ins, pk=_number(request, "event"))
    claim = Claim.objects.get(pk=event.claim_id or 0)
    try:
        if checkins.undo(claim, actor_of(request), event.pk):
            _log(request, claim, "Undid the check-in at the door.")
    except Refused as reason:
        return _verdict(request, door, "not_undone", claim, reason=reason)
    return _verdict(request, door, "undone", claim)


@require_POST
def paid(request: HttpRequest, door: Door) -> HttpResponse:
    """Only a seat that is paid for at the door. A doorkeeper gives nobody a seat."""
    seats = claims_at(door).filter(state=Claim.State.GRANTED).exclude(price="")
    claim = seats.filter(pk=_number(request, "claim")).first()
    try:
        if not (claim and confirming.confirm(claim, actor_of(request)).claim_id):
            raise Refused("They no longer have this seat. Do not take their money.")
    except Refused as reason:
        return _verdict(request, door, "not_paid", claim, reason=reason)
    _log(request, claim, "Marked paid at the door.")
    claim.refresh_from_db()
    return _verdict(request, door, "paid", claim, price=claim.price)


def _arrived(request: HttpRequest, door: Door, arrival: Arrival) -> HttpResponse:
    if arrival.claim and arrival.verdict is Verdict.ADMITTED:
        _log(request, arrival.claim, "Let in at the door.")
    first = None
    if (event := arrival.check_in) and arrival.claim:
        at = _clock(event.at, arrival.claim.pool)
        first = {"id": event.pk, "at": at, "by": _who(event, request)}
    return _verdict(
        request, door, arrival.verdict.value, arrival.claim, check_in=first, hint=arrival.hint
    )


def _verdict(
    request: HttpRequest, door: Door, verdict: str, claim: Claim | None, **more: Any
) -> HttpResponse:
    context = {"verdict": verdict, "guest": claim and _guest(claim, door), **more}
    return render(
        request, "admin/door/verdict.html", {**context, "count": attendance.count_at_the_door(door)}
    )


def _guest(claim: Claim, door: Door) -> dict[str, Any]:
    """This is all that a doorkeeper learns of a person."""
    holder = claim.holder
    return {
        "claim": claim.pk,
        "name": name_of(holder),
        "username": holder.username if holder.name else "",
        "state": claim.state,
        "party": claim.party,
        "awaits": claim.awaits,
        "due": claim.price if claim.state == Claim.State.GRANTED and not claim.is_paid else "",
        "option": claim.pool.title if isinstance(door, Lineup) else "",
        "starts": time_of(claim.pool, "starts_at"),
        "is_inside": attendance.is_inside(claim, timezone.now()),
    }


def _clock(at: datetime, pool: Pool) -> str | None:
    local = at.astimezone(pool.zone)
    is_today = local.date() == timezone.localdate(timezone=pool.zone)
    return f"{local:%H:%M:%S}" if is_today else moment(at, pool)


def _who(event: Event, request: HttpRequest) -> str:
    login = event.actor.removeprefix("admin:")
    return f"{login} (you)" if event.actor == actor_of(request) else login


def _log(request: HttpRequest, claim: Claim, what: str) -> None:
    """An account with a history cannot be deleted, so nobody else can later get its name."""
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
        for own in (staff.doors_of(request.user), staff.lineup_doors_of(request.user)):
            if door := own.filter(slug=slug.lower()).first():
                return view(request, door)
        raise Http404

    return guarded


def urls(admin_view: Callable[..., Any]) -> list[URLPattern]:
    parts = {view.__name__: view for view in (count, search, enter, scan, admit, undo, paid)}
    return [
        path("door/", admin_view(doors), name="doors"),
        path("door/<slug:slug>/", admin_view(_at_a_door(page)), name="door"),
        *(
            path(f"door/<slug:slug>/{name}/", admin_view(_at_a_door(view)), name=f"door_{name}")
            for name, view in parts.items()
        ),
    ]
