"""Writing down what came of attempts, and what follows for each delivery and for the endpoint."""

import random
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from http import HTTPStatus

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from pools.kit.backoff import Backoff
from pools.webhooks import endpoints
from pools.webhooks.calls import LEASE, Answer
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint

State = Delivery.State

# The specification's schedule: ten attempts in a little over three days.
GAPS = [
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]
JITTER = 0.1
# One event cannot fail this many times in a row, so it must be the endpoint that is failing.
STREAK = len(GAPS) + 2
PAUSE_AFTER = timedelta(days=1)
# An endpoint that is down is left alone for a tenth of the time that it has been down.
REST = Backoff(1, 60)
# It is called at least this often, even if none of its deliveries is due for hours.
PROBE = Backoff(60, 600)
LONGEST_RETRY_AFTER = 3600


class Unanswered(Enum):
    """Neither counts against the delivery or the endpoint."""

    NOT_STARTED = auto()
    CUT_SHORT = auto()


@dataclass(frozen=True)
class Result:
    attempt: DeliveryAttempt
    answer: Answer | Unanswered


@transaction.atomic
def settle(endpoint_id: int, results: Sequence[Result]) -> None:
    present = Endpoint.objects.present().select_for_update(no_key=True)
    if not (endpoint := present.filter(pk=endpoint_id).first()):
        return
    now = timezone.now()
    rows = Delivery.objects.filter(pk__in=[result.attempt.delivery_id for result in results])
    leases = dict(rows.values_list("pk", "due_at"))
    _write_attempts([result for result in results if result.attempt.delivery_id in leases])
    # A delivery with another lease has been replayed since, or taken over by another worker.
    ours = [r for r in results if leases.get(r.attempt.delivery_id) == r.attempt.at + LEASE]
    _write_deliveries(ours, now)
    _judge(endpoint, ours, now)


def _write_attempts(results: Sequence[Result]) -> None:
    answered, unmade = [], []
    for result in results:
        attempt, answer = result.attempt, result.answer
        if isinstance(answer, Answer):
            attempt.seconds, attempt.status = answer.seconds, answer.status
            attempt.error, attempt.reply = answer.error, answer.reply
            answered.append(attempt)
        elif answer is Unanswered.NOT_STARTED:
            unmade.append(attempt.pk)
    if replied := [attempt for attempt in answered if attempt.reply]:
        # A receiver that has not yet erased its own copy may quote it.
        theirs = Delivery.objects.filter(pk__in=[attempt.delivery_id for attempt in replied])
        erased = set(
            theirs.filter(event__holder__erased_at__isnull=False).values_list("pk", flat=True)
        )
        for attempt in replied:
            attempt.reply = "" if attempt.delivery_id in erased else attempt.reply
    _save_all(answered, ["seconds", "status", "error", "reply"])
    if unmade:
        DeliveryAttempt.objects.filter(pk__in=unmade).delete()


def _write_deliveries(results: Sequence[Result], now: datetime) -> None:
    delivered, others = [], []
    for result in results:
        # The delivery is copied because all this is done again if the commit fails.
        delivery, answer = copy(result.attempt.delivery), result.answer
        if not isinstance(answer, Answer):
            # It still has the time at which it was due, and so its place in line.
            delivery.state = State.QUEUED
        elif not answer.error:
            delivered.append(delivery.pk)
            continue
        elif delivery.event_id and delivery.failures < len(GAPS):
            gap = GAPS[delivery.failures] * random.uniform(1, 1 + JITTER)
            delivery.state, delivery.due_at = State.QUEUED, now + max(gap, _asked_wait(answer))
            delivery.failures += 1
        else:
            delivery.state, delivery.due_at, delivery.settled_at = State.FAILED, None, now
            delivery.failures += 1
        others.append(delivery)
    _save_all(others, ["state", "failures", "due_at", "settled_at"])
    rows = Delivery.objects.filter(pk__in=delivered)
    rows.update(state=State.DELIVERED, due_at=None, settled_at=now)


def _judge(endpoint: Endpoint, results: Sequence[Result], now: datetime) -> None:
    """A test can show that an endpoint is well again, but counts for nothing if it fails."""
    answers = [(r.attempt.delivery, r.answer) for r in results if isinstance(r.answer, Answer)]
    failures = [answer for delivery, answer in answers if answer.error and delivery.event_id]
    if any(not answer.error for _, answer in answers):
        _note_success(endpoint, now)
    elif failures:
        _note_failures(endpoint, failures, now)
    else:
        return
    if wait := max(map(_asked_wait, failures), default=None):
        endpoint.rests_until = max(now + wait, endpoint.rests_until or now)
    if any(answer.status == HTTPStatus.GONE for answer in failures):
        endpoints.mark_paused(endpoint, Endpoint.Pause.GONE)
    endpoint.save()


def _note_success(endpoint: Endpoint, now: datetime) -> None:
    rests_until = endpoint.rests_until
    if _has_failed_again(endpoint) or (rests_until and endpoint.failures >= STREAK):
        # The receiver is back, so what failed while it was down need not wait for hours.
        endpoints.hurry(endpoint, now)
    endpoints.forget_failures(endpoint)
    endpoint.delivered_at = now
    # Another call may just have been answered with a Retry-After.
    endpoint.rests_until = rests_until if rests_until and rests_until > now else None


def _has_failed_again(endpoint: Endpoint) -> bool:
    """One wave of refusals may be the fault of its events. Refusals that last are an outage."""
    return endpoint.failing_for >= GAPS[0]


def _note_failures(endpoint: Endpoint, failures: Sequence[Answer], now: datetime) -> None:
    endpoint.failures += len(failures)
    endpoint.failing_since = endpoint.failing_since or now
    endpoint.failed_at, endpoint.error = now, failures[-1].error
    if endpoint.failures < STREAK:
        return
    if endpoint.failing_for >= PAUSE_AFTER:
        endpoints.mark_paused(endpoint, Endpoint.Pause.FAILING)
    elif _has_failed_again(endpoint) or all(answer.is_unavailable for answer in failures):
        rest = REST.after_lasting(endpoint.failing_for, 1 / 10)
        endpoint.rests_until = max(now + rest, endpoint.rests_until or now)
        wait = max(PROBE.after_lasting(endpoint.failing_for, 1 / 10), *map(_asked_wait, failures))
        _probe_by(endpoint, now + wait)


def _probe_by(endpoint: Endpoint, moment: datetime) -> None:
    """Only a call can show that it is back, so one delivery gets an early, extra attempt."""
    soonest = endpoint.deliveries.filter(due_at__isnull=False).order_by("due_at", "pk").first()
    if soonest and soonest.state == State.QUEUED and soonest.due_at and soonest.due_at > moment:
        soonest.due_at, soonest.failures = moment, max(soonest.failures - 1, 0)
        soonest.save(update_fields=["due_at", "failures"])


def _asked_wait(answer: Answer) -> timedelta:
    return timedelta(seconds=min(answer.retry_after, LONGEST_RETRY_AFTER))


def _save_all(rows: Sequence[Model], fields: list[str]) -> None:
    """This is an upsert because the CASE of `bulk_update` costs several times as much."""
    if rows:
        type(rows[0])._default_manager.bulk_create(
            rows, update_conflicts=True, unique_fields=["id"], update_fields=fields
        )
