import pytest
from django.db import connection
from django.utils import timezone

from bot import registration
from bot.models import Chore
from config.rehearsal.processes import refusing_port


@pytest.fixture
def healthy(db):
    """An empty install whose worker has just beaten."""
    Chore.objects.create(name="heartbeat", due_at=timezone.now(), ran_at=timezone.now())


@pytest.fixture
def install(healthy, dibs, settings, monkeypatch):
    """Telegram knows the webhook. The driver delivers the updates, so nothing calls it."""
    # A worker drops its connection after a failure, and the test's transaction is on this one.
    monkeypatch.setattr(connection, "close", lambda: None)
    settings.PUBLIC_URL = f"https://localhost:{refusing_port()}"
    registration.register_webhook()
