"""Each row of `tests/config/troubles` is brought about, seen, cured, and seen to clear."""

import inspect
import io
import json
from html import unescape

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils.html import strip_tags

from bot import registration
from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from config.rehearsal.processes import refusing_port
from tests.config.accounts import logged_in, read
from tests.config.troubles import ROWS

ALL_IS_WELL = "Everything is all right"


@pytest.fixture
def install(healthy, dibs, settings, monkeypatch):
    """Telegram knows the webhook. The driver delivers the updates, so nothing calls it."""
    # A worker drops its connection after a failure, and the test's transaction is on this one.
    monkeypatch.setattr(connection, "close", lambda: None)
    settings.PUBLIC_URL = f"https://localhost:{refusing_port()}"
    registration.register_webhook()


def status(*flags):
    call_command("status", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def keys():
    return sorted(warning["key"] for warning in json.loads(status("--json"))["warnings"])


def home_page(client):
    return unescape(strip_tags(read(client, "/admin/")))


@pytest.mark.parametrize(("key", "also", "row"), ROWS, ids=[row.__name__ for *_, row in ROWS])
def test_a_trouble_shows_until_it_is_cured(request, install, key, also, row):
    operator = logged_in("olga", "Operator")
    steps = row(*map(request.getfixturevalue, inspect.signature(row).parameters))
    assert keys() == []

    cause, *cure = next(steps)
    assert keys() == sorted([key, *also])
    (warning,) = [warning for warning in find_warnings(read_figures()) if warning.key == key]
    page, printed = home_page(operator), status()
    for words in (warning.title, cause, *cure):
        assert words in page
        assert words in printed
    assert ALL_IS_WELL not in page
    read(operator, warning.path)
    with pytest.raises(CommandError) as failure:
        status("--check")
    assert warning.title in str(failure.value)

    assert list(steps) == []
    assert keys() == []
    assert ALL_IS_WELL in home_page(operator)
    assert "No warnings." in status("--check")
