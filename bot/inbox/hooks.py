"""Lets any process tell from the stored updates whether a crowd is arriving."""

from datetime import timedelta

from django.utils import timezone

from bot.models import SeenUpdate
from pools.kit import rush


def are_arriving(updates: int) -> bool:
    """Whether at least so many were stored in the last second."""
    now = timezone.now()
    # Asking in the index's order keeps the planner from reading the whole table.
    newest = SeenUpdate.objects.filter(received_at__lte=now).order_by("-received_at")
    times = newest.values_list("received_at", flat=True)[updates - 1 : updates]
    return any(now - at < timedelta(seconds=1) for at in times)


rush.METERS.append(are_arriving)
