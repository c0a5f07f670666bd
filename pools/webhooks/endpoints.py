"""What an operator can do to an endpoint and its deliveries."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from yarl import URL

from pools.errors import Refused
from pools.feed import positions
from pools.feed.types import TYPES
from pools.models import Pool
from pools.webhooks import addresses, signing
from pools.webhooks.models import Delivery, Endpoint

State = Delivery.State

# There is a limit because each endpoint has connections of its own in every worker.
MAX_ENDPOINTS = 50
OVERLAP_HOURS = 24
MAX_OVERLAP_HOURS = 7 * 24


def add(url: str, pools: Collection[Pool] = (), **fields: Any) -> Endpoint:
    """It gets the events from now on. The caller has checked the URL with `addresses.vet`."""
    endpoint = Endpoint(url=url, secret=signing.new_secret(), **fields)
    _check(endpoint, url_is_new=True)
    if Endpoint.objects.present().count() >= MAX_ENDPOINTS:
        raise Refused(f"There can be at most {MAX_ENDPOINTS} endpoints. Remove one first.")
    endpoint.cursor = positions.end()
    with transaction.atomic():
        endpoint.save(force_insert=True)
        endpoint.pools.set(pools)
    return endpoint


def change(endpoint: Endpoint, pools: Collection[Pool] | None = None, **fields: Any) -> Endpoint:
    """A change of types or pools applies only to events that have no delivery yet."""
    with _changing(endpoint.pk) as current:
        has_moved = fields.get("url", current.url) != current.url
        for name, value in fields.items():
            setattr(current, name, value)
        _check(current, url_is_new=has_moved)
        if pools is not None:
            current.pools.set(pools)
        if has_moved:
            forget_failures(current)
            hurry(current, timezone.now())
    return current


def pause(endpoint: Endpoint, why: str = Endpoint.Pause.OPERATOR) -> Endpoint:
    with _changing(endpoint.pk) as current:
        mark_paused(current, why)
    return current


def resume(endpoint: Endpoint) -> Endpoint:
    with _changing(endpoint.pk) as current:
        if not current.is_active:
            current.state, current.paused_because = Endpoint.State.ACTIVE, ""
            forget_failures(current)
        _retry_waiting(current)
    return current


def retry(endpoint: Endpoint) -> int:
    """Try now whatever has failed or waits for its next attempt, and return how many those are.

    The endpoint counts as failing until it has really answered.
    """
    with _changing(endpoint.pk) as current:
        count = _retry_waiting(current)
        return count + failed_of(current).update(**_afresh())


def _retry_waiting(locked: Endpoint) -> int:
    """Their schedule starts again. Otherwise a retry that failed would lengthen their wait."""
    locked.rests_until = None
    waiting = locked.deliveries.filter(
        Q(failures__gt=0) | Q(due_at__gt=timezone.now()), state=State.QUEUED
    )
    return waiting.update(**_afresh())


def _afresh() -> dict[str, Any]:
    return {"state": State.QUEUED, "failures": 0, "due_at": timezone.now(), "settled_at": None}


def rotate(endpoint: Endpoint, overlap_hours: int = OVERLAP_HOURS) -> Endpoint:
    with _changing(endpoint.pk) as current:
        current.old_secret = current.secret if overlap_hours else ""
        until = timezone.now() + timedelta(hours=overlap_hours)
        current.secret = signing.new_secret()
        current.old_secret_until = until if overlap_hours else None
    return current


def remove(endpoint: Endpoint) -> Endpoint:
    """Its secrets are deleted at once. Pruning deletes its rows later."""
    with _changing(endpoint.pk) as current:
        current.state, current.url = Endpoint.State.REMOVED, str(URL(current.url).origin())
        current.secret, current.old_secret, current.old_secret_until = "", "", None
    return current


def send_test(endpoint: Endpoint) -> Delivery:
    """The test is dated before every event, so that it does not wait behind a backlog."""
    with _changing(endpoint.pk) as current:
        return current.deliveries.create(due_at=current.created_at)


def replay_since(endpoint: Endpoint, moment: datetime) -> Endpoint:
    """Send its events again, under the same ids: also those from before it was added."""
    cursor = positions.cursor_before(moment)
    with _changing(endpoint.pk) as current:
        current.cursor = min(current.cursor, cursor)
    return current


def replay(endpoint: Endpoint, deliveries: QuerySet[Delivery]) -> int:
    """Queue them for now, at the start of the schedule. Returns how many."""
    with _changing(endpoint.pk) as current:
        idle = deliveries.filter(endpoint=current).exclude(state=State.SENDING)
        return idle.update(**_afresh())


def dismiss(endpoint: Endpoint, deliveries: QuerySet[Delivery]) -> int:
    """Give up those that have failed or wait. Returns how many."""
    with _changing(endpoint.pk) as current:
        unsent = deliveries.filter(endpoint=current, state__in=[State.QUEUED, State.FAILED])
        dismissed = unsent.update(state=State.DISMISSED, due_at=None, settled_at=timezone.now())
        if not current.deliveries.filter(due_at__isnull=False).exists():
            forget_failures(current)
        return dismissed


def failed_of(endpoint: Endpoint) -> QuerySet[Delivery]:
    """The events that have had all their attempts."""
    return endpoint.deliveries.filter(state=State.FAILED, event__isnull=False)


def waiting_for(endpoint: Endpoint) -> int:
    """An upper bound, since the endpoint may not want every event that it has not reached yet."""
    pending = endpoint.deliveries.filter(due_at__isnull=False).count()
    return pending + positions.count_after(endpoint.cursor)


def mark_paused(locked: Endpoint, why: str) -> None:
    if locked.is_active:
        locked.state, locked.paused_because = Endpoint.State.PAUSED, why


def forget_failures(locked: Endpoint) -> None:
    locked.failures, locked.error = 0, ""
    locked.failing_since = locked.failed_at = locked.rests_until = None


def hurry(locked: Endpoint, now: datetime) -> None:
    locked.deliveries.filter(state=State.QUEUED, due_at__gt=now).update(due_at=now)


@contextmanager
def _changing(endpoint_id: int) -> Iterator[Endpoint]:
    with transaction.atomic():
        present = Endpoint.objects.present().select_for_update(no_key=True)
        if not (endpoint := present.filter(pk=endpoint_id).first()):
            raise Refused("The endpoint has been removed.")
        yield endpoint
        endpoint.save()


def _check(endpoint: Endpoint, *, url_is_new: bool) -> None:
    if url_is_new and (refusal := addresses.refusal_of_url(endpoint.url)):
        raise ValidationError({"url": refusal})
    if unknown := [name for name in endpoint.types if name not in TYPES.values()]:
        known = ", ".join(sorted(TYPES.values()))
        raise ValidationError({"types": f"{unknown[0]} is not one of {known}."})
    endpoint.types = sorted(set(endpoint.types))
    endpoint.clean_fields(exclude=[f.name for f in Endpoint._meta.fields if not f.editable])
