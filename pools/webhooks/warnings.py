"""Outgoing webhooks that do not arrive."""

from collections.abc import Iterator
from datetime import timedelta

from pools.concerns import Concern, Rank, Survey, finder
from pools.kit.counts import counted
from pools.webhooks.endpoints import failed_of
from pools.webhooks.models import Delivery, Endpoint

# The warning waits this long, so that a receiver's restart raises none.
PATIENCE = timedelta(minutes=1)


@finder(Rank.SOME_POOLS)
def _endpoints(survey: Survey) -> Iterator[Concern]:
    for endpoint in Endpoint.objects.present().order_by("pk"):
        it, error = {"id__in": str(endpoint.pk)}, endpoint.error and f" {endpoint.error}"
        if not endpoint.is_active:
            yield Concern(
                f"endpoint_paused:{endpoint.pk}",
                f"The webhook to {endpoint} is paused",
                f"{endpoint.get_paused_because_display()}.{error} Its events are kept. "
                "Resume it once the receiver is ready, or remove it.",
                Endpoint,
                it,
            )
        elif _keeps_failing(endpoint, survey):
            yield Concern(
                f"endpoint_failing:{endpoint.pk}",
                f"The webhook to {endpoint} is failing",
                f"Its last {endpoint.failures:,} attempts have failed.{error} Dibs keeps trying, "
                "and nothing is lost. Mend the receiver, then press Retry now.",
                Endpoint,
                it,
            )
        if failed := failed_of(endpoint).count():
            yield Concern(
                f"deliveries_failed:{endpoint.pk}",
                f"{counted(failed, 'event')} did not reach {endpoint}",
                "Every attempt failed. Read why, and replay or dismiss each.",
                Delivery,
                {"state__exact": Delivery.State.FAILED, "endpoint": str(endpoint.pk)},
            )


def _keeps_failing(endpoint: Endpoint, survey: Survey) -> bool:
    is_lasting = endpoint.failing_since and survey.now - endpoint.failing_since >= PATIENCE
    pending = endpoint.deliveries.filter(due_at__isnull=False)
    return bool(is_lasting and endpoint.failures > 1 and pending.exists())
