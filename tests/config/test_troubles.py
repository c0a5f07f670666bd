"""Each row of `tests/config/troubles` is brought about, seen, cured, and seen to clear."""

import ast
import inspect
import io
import json
from html import unescape
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from django.utils.html import strip_tags

from config.monitoring import signs, warnings
from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.kit.signs import Look
from tests.config.accounts import logged_in, read
from tests.config.troubles import ROWS

ALL_IS_WELL = "Everything is all right"
# An upgrade or a new setting brings these about, and every job runs when a process starts.
FOUND_AT_A_START = ("another_bot", "backup_overdue", "text_broken", "check_failing")


def status(*flags):
    call_command("status", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def keys():
    return sorted(warning["key"] for warning in json.loads(status("--json"))["warnings"])


def any_sign():
    """Without one the alerts sleep, and would tell of a trouble up to a minute late."""
    return Look({"": signs.of_trouble}).seen(timezone.now())


def home_page(client):
    return unescape(strip_tags(read(client, "/admin/")))


@pytest.mark.parametrize(("key", "also", "row"), ROWS, ids=[row.__name__ for *_, row in ROWS])
def test_a_trouble_shows_until_it_is_cured(request, install, key, also, row):
    operator = logged_in("olga", "Operator")
    steps = row(*map(request.getfixturevalue, inspect.signature(row).parameters))
    assert keys() == []

    cause, *cure = next(steps)
    found = find_warnings(read_figures())
    assert sorted(warning.key for warning in found) == sorted([key, *also])
    assert any_sign() or key.startswith(FOUND_AT_A_START)
    (warning,) = [warning for warning in found if warning.key == key]
    with pytest.raises(CommandError) as failure:
        call_command("status", "--check", stdout=(out := io.StringIO()))
    assert warning.title in str(failure.value)
    page, printed = home_page(operator), out.getvalue()
    for words in (warning.title, cause, *cure):
        assert words in page
        assert words in printed
    assert ALL_IS_WELL not in page
    assert "`" not in page + printed
    read(operator, warning.path)

    assert list(steps) == []
    assert "No warnings." in status("--check")


def test_without_a_trouble_the_home_page_says_that_all_is_well(install):
    assert ALL_IS_WELL in home_page(logged_in("olga", "Operator"))
    assert not any_sign()


def keys_in_the_source():
    """The first argument of each `Concern(...)`, up to any colon."""
    for module in (Path(each.__file__) for each in warnings.MODULES):
        for node in ast.walk(ast.parse(module.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Concern":
                key = node.args[0]
                start = key.values[0] if isinstance(key, ast.JoinedStr) else key
                assert isinstance(start, ast.Constant), f"{module.name}:{node.lineno} hides its key"
                yield start.value.partition(":")[0]


def test_every_warning_has_a_row():
    assert set(keys_in_the_source()) == {key.partition(":")[0] for key, *_ in ROWS}
