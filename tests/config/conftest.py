import pytest
from django.utils import timezone

from bot.models import Chore


@pytest.fixture
def healthy(db):
    """An empty install whose worker has just beaten."""
    Chore.objects.create(name="heartbeat", due_at=timezone.now(), ran_at=timezone.now())
