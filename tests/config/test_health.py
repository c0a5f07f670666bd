"""A full disk is named, by /healthz and by a warning."""

import json
import os
from types import SimpleNamespace

import pytest
from django.db import connection

from bot.inbox import intake
from bot.models import SeenUpdate
from config.monitoring import health
from config.monitoring.health import MB
from pools.models import Uptime
from tests.bot.shop import warnings


@pytest.mark.sqlite
def test_a_write_that_finds_no_room_makes_the_process_unhealthy(
    transactional_db, dibs, client, monkeypatch, caplog
):
    dibs.intake.is_stuck = False
    monkeypatch.setattr(intake, "_shared", {os.getpid(): dibs.intake})
    monkeypatch.setattr(intake, "RETRY_WAITS", ())
    update = json.dumps({"update_id": 1, "future_kind": "x" * 500_000})
    # The limit gives SQLite's own error for a full disk, and ends with the connection.
    connection.cursor().execute("VACUUM")
    connection.cursor().execute("PRAGMA max_page_count = 1")
    assert dibs.post_raw(update).status_code == 503
    assert "disk is full" in caplog.text
    response = client.get("/healthz")
    assert (response.status_code, response.text) == (503, "The database's disk is full.\n")
    assert warnings() == {"disk_full:server"}
    health.note_listening()
    assert not Uptime.objects.exists()

    connection.cursor().execute("PRAGMA max_page_count = 1000000")
    assert dibs.post_raw(update).status_code == 200
    assert (client.get("/healthz").status_code, SeenUpdate.objects.get().state) == (200, "ignored")
    health.note_listening()
    assert Uptime.objects.exists()


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("free", "size", "status", "is_warned_of"),
    [
        (2000, 500_000, 200, False),
        (900, 25_000, 200, True),
        (400, 1000, 200, False),
        (0, 1000, 503, True),
    ],
)
def test_the_warning_comes_before_the_disk_is_full(
    healthy, client, monkeypatch, free, size, status, is_warned_of
):
    usage = SimpleNamespace(free=free * MB, total=size * MB)
    monkeypatch.setattr(health, "shutil", SimpleNamespace(disk_usage=lambda folder: usage))
    assert client.get("/healthz").status_code == status
    assert ("disk_full:database" in warnings()) == is_warned_of
