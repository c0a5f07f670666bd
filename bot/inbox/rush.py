"""Whether a crowd is arriving, as a process that serves none of it can tell."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from bot.models import SeenUpdate

UPDATES_A_SECOND = 100


def is_on(**kwargs: Any) -> bool:
    now = timezone.now()
    # In the index's order, so that no planner can prefer to read the table.
    newest = SeenUpdate.objects.filter(received_at__lte=now).order_by("-received_at")
    times = newest.values_list("received_at", flat=True)[UPDATES_A_SECOND - 1 : UPDATES_A_SECOND]
    return any(now - at < timedelta(seconds=1) for at in times)
