from datetime import timedelta
from types import SimpleNamespace

import pytest

from bot import registration
from bot.outbox import departures, pacing
from bot.sandbox import Sandbox
from bot.words import overrides
from pools.webhooks import addresses
from tests.support.conformance import check_call
from tests.support.driver import Driver

pytest_plugins = ["tests.support.plugin"]


@pytest.fixture(autouse=True)
def no_wordings_yet(monkeypatch):
    """The process's copy of them starts empty and never ages, so counts of queries are exact."""
    monkeypatch.setattr(overrides, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(overrides, "_copy", overrides._Copy(read_at=0, stamps={}))


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each endpoint's name leads to. No name server is asked, whatever a test saves."""
    known = {}
    monkeypatch.setattr(addresses, "look_up", lambda host: known.get(host, []))
    return known


@pytest.fixture
def telegram(settings, monkeypatch):
    """A sandbox that the settings point at. Every call made to it is checked against aiogram."""
    monkeypatch.setattr(registration, "_usernames", {})
    with Sandbox() as sandbox:
        settings.TELEGRAM_API_URL = sandbox.url
        settings.TELEGRAM_BOT_TOKEN = sandbox.token
        yield sandbox
        for call in sandbox.calls:
            check_call(call.method, call.params)


@pytest.fixture
def dibs(db, telegram, settings, monkeypatch):
    """Dibs in this thread, with no waiting between messages."""
    settings.TELEGRAM_SEND_RATE = 100_000
    monkeypatch.setattr(pacing, "PRIVATE_GAP", timedelta())
    monkeypatch.setattr(pacing, "GROUP_GAP", timedelta())
    monkeypatch.setattr(departures, "TOLERANCE_SECONDS", float("inf"))
    driver = Driver(telegram)
    monkeypatch.setattr("bot.inbox.webhook.shared_intake", lambda: driver.intake)
    return driver
