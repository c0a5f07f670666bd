"""What is kept of deliveries, and for how long."""

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from pools.kit import jobs
from pools.pruning import delete_in_chunks
from pools.webhooks.models import Delivery, Endpoint

State = Delivery.State


def prune() -> int:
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
