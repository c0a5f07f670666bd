"""What is kept of deliveries, and for how long."""

from collections.abc import Iterable, Sequence

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from pools.kit import jobs
from pools.models import Holder
from pools.pruning import delete_in_chunks
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint

State = Delivery.State


def prune(stopping: object = None) -> int:
    """An event that has failed stays until it is replayed or dismissed."""
    now = timezone.now()
    over = Q(state__in=[State.DELIVERED, State.DISMISSED]) | Q(state=State.FAILED, event=None)
    old = Delivery.objects.filter(over, settled_at__lt=now - settings.KEEP_MESSAGES)
    deleted = delete_in_chunks(old)
    for removed in Endpoint.objects.filter(state=Endpoint.State.REMOVED):
        deleted += delete_in_chunks(removed.deliveries.all())
        if not jobs.stopping.is_set():
            removed.delete()
    Endpoint.objects.filter(old_secret_until__lt=now).update(old_secret="", old_secret_until=None)
    return deleted


def replies_about(holder: Holder) -> Iterable[int]:
    # The endpoints are named for the sake of the index.
    theirs = Delivery.objects.filter(endpoint__in=Endpoint.objects.all(), event__holder=holder)
    attempts = DeliveryAttempt.objects.filter(delivery__in=theirs).exclude(reply="")
    return attempts.values_list("pk", flat=True)


def blank_replies(ids: Sequence[int]) -> None:
    DeliveryAttempt.objects.filter(pk__in=ids).update(reply="")
