import time
from datetime import UTC, datetime, timedelta

import pytest
from django.core.cache import cache

from bot import registration
from bot.models import Message
from bot.outbox import departures, pacing
from bot.outbox.queue import enqueue_one
from bot.sandbox import Sandbox
from bot.words import overrides
from pools.audit import audit
from pools.webhooks import addresses
from tests.bot.shop import Shop
from tests.config.accounts import logged_in
from tests.pools.api.caller import Caller
from tests.support.driver import Driver

pytest_plugins = ["tests.support.plugin"]


@pytest.fixture(autouse=True)
def no_wordings_yet(monkeypatch):
    """The process's copy of them starts empty and never ages, so counts of queries are exact."""
    overrides.forget()
    monkeypatch.setattr(overrides._cache, "seconds", float("inf"))
    overrides._cache.get(dict)


@pytest.fixture(autouse=True)
def public_pages_built_afresh(monkeypatch):
    monkeypatch.setattr("bot.public.pages.SHARED_SECONDS", 0)
    cache.clear()


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each endpoint's name leads to. No name server is asked, whatever a test saves."""
    known = {}
    monkeypatch.setattr(addresses, "look_up", lambda host: known.get(host, []))
    return known


@pytest.fixture
def telegram(settings, monkeypatch):
    """A sandbox that the settings point at."""
    registration._usernames.clear()
    with Sandbox() as sandbox:
        settings.TELEGRAM_API_URL = sandbox.url
        settings.TELEGRAM_BOT_TOKEN = sandbox.token
        yield sandbox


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


@pytest.fixture
def shop(dibs, time_machine):
    """The clock runs on, and `time_machine.shift` moves it ahead."""
    time_machine.move_to(time.time())
    yield Shop(dibs)
    assert audit() == []


@pytest.fixture
def ann(telegram):
    return telegram.person(1, "Ann")


@pytest.fixture
def bob(telegram):
    return telegram.person(2, "Bob")


@pytest.fixture
def audited(db):
    """The database, which the test must leave with a clean audit."""
    yield
    assert audit() == []


@pytest.fixture
def clock(time_machine):
    """Stands at noon UTC on 1 March 2027 until `shift` moves it by some seconds."""
    time_machine.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC), tick=False)
    return time_machine


@pytest.fixture
def api(db):
    return Caller("shop")


@pytest.fixture
def reader(db):
    return Caller("dashboard", read_only=True)


@pytest.fixture
def vic(audited):
    """A Viewer's client."""
    return logged_in("vic", "Viewer")


@pytest.fixture
def queue(dibs):
    """Queues a text for a chat that the sandbox will accept it in."""

    def add(chat_id=7, kind="reply", text="hi", **fields):
        if chat_id > 0:
            dibs.telegram.person(chat_id, started=True)
        return enqueue_one(Message(chat_id=chat_id, kind=kind, params={"text": text}, **fields))

    return add
