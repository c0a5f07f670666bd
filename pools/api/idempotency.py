"""Answering a repeated write as it was answered the first time."""

from datetime import timedelta

from django.utils import timezone

from pools.models import StoredAnswer
from pools.sql import CHUNK

# Long enough for a client that went down on Friday evening to retry on Monday.
KEEP = timedelta(hours=72)


def prune() -> int:
    """Delete old answers, in chunks that each hold the write lock briefly. Returns how many."""
    old = StoredAnswer.objects.filter(created_at__lt=timezone.now() - KEEP)
    deleted = 0
    while ids := list(old.values_list("pk", flat=True)[:CHUNK]):
        deleted += StoredAnswer.objects.filter(pk__in=ids).delete()[0]
    return deleted
