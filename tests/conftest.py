from datetime import timedelta

import pytest

from bot import registration
from bot.outbox import pacing
from bot.sandbox import Sandbox
from tests.support.conformance import check_call
from tests.support.driver import Driver

pytest_plugins = ["tests.support.plugin"]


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
    driver = Driver(telegram)
    monkeypatch.setattr("bot.inbox.webhook.shared_intake", lambda: driver.intake)
    return driver
