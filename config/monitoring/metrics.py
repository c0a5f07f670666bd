"""The overview for Prometheus. It is read from the database, so every process gives the same."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from config.deployment import backups
from config.monitoring.figures import Figures, messages_by_state, read_figures
from config.monitoring.warnings import find_warnings
from pools.access.rules import limits_of
from pools.api import keys
from pools.draws.models import Draw
from pools.webhooks.endpoints import waiting_for
from pools.webhooks.models import Endpoint


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not (key := keys.authenticate(request)):
        text = "Send an API key, as `Authorization: Bearer KEY`.\n"
        challenge = {"WWW-Authenticate": "Bearer"}
        return HttpResponse(text, "text/plain", HTTPStatus.UNAUTHORIZED, headers=challenge)
    if limits_of(key):
        text = "The metrics are about all pools, and this key is limited to some.\n"
        return HttpResponse(text, "text/plain", HTTPStatus.NOT_FOUND)
    if not keys.admit(key):
        text = "This key has used up its requests for the minute.\n"
        return HttpResponse(text, "text/plain", HTTPStatus.TOO_MANY_REQUESTS)
    return HttpResponse(generate_latest(_registry(read_figures())), CONTENT_TYPE_PLAIN_0_0_4)


def _registry(figures: Figures) -> CollectorRegistry:
    """All are gauges: pruning lowers even the counts of updates and messages."""
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"dibs_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> None:
        family = Gauge(f"dibs_{name}", meaning, [label], registry=registry)
        for label_value, value in values.items():
            family.labels(label_value).set(value)

    pools, queue, webhook = figures.pools_of_interest, figures.queue, figures.webhook
    warnings = find_warnings(figures)
    waited = (figures.now - (queue.oldest_at or figures.now)).total_seconds()
    finish = float("inf") if queue.seconds_to_finish is None else queue.seconds_to_finish

    gauges("pool_capacity", "Slots in all.", "pool", {p.slug: p.capacity for p in pools})
    gauges("pool_remaining", "Free slots.", "pool", {p.slug: p.remaining for p in pools})
    giveaways = [pool for pool in pools if pool.is_draw]
    gauges("draw_entries", "Tickets in a giveaway.", "pool", {p.slug: p.entries for p in giveaways})
    stages = Counter(figures.giveaways.values())
    gauges("draws", "Giveaways.", "stage", {stage.value: stages[stage] for stage in Draw.Stage})
    gauges("updates", "Stored updates.", "state", figures.updates)
    gauge("redeliveries", "Duplicates of stored updates that were absorbed.", figures.redeliveries)
    gauges("messages", "Stored messages.", "state", messages_by_state(figures))
    gauge("queue_depth", "Messages that are due.", queue.depth)
    gauge("queue_oldest_seconds", "How long the oldest of them has been due.", waited)
    gauge("queue_finish_seconds", "Time to send them all; +Inf while paused.", finish)
    gauge("heartbeat_timestamp_seconds", "A worker's last beat.", _stamp(figures.heartbeat_at))
    gauge("backup_timestamp_seconds", "The last scheduled backup.", _stamp(backups.last_made_at()))
    gauge("webhook_pending", "Updates waiting at Telegram.", webhook.pending)
    gauge(
        "webhook_error_timestamp_seconds",
        "When Telegram last failed to deliver an update.",
        _stamp(webhook.last_error_at),
    )
    waiting = {str(each.pk): waiting_for(each) for each in Endpoint.objects.present()}
    gauges("endpoint_waiting", "Events that a webhook may yet be sent.", "endpoint", waiting)
    gauge("warnings", "Current warnings.", len(warnings))
    gauges("warning", "1 for each current warning.", "key", {w.key: 1 for w in warnings})
    return registry


def _stamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
