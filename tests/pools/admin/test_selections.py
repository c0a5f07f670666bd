"""A bulk action that takes its whole selection at once."""

import pytest
from django.contrib.admin.models import LogEntry

from pools.admin.keys import ApiKeyAdmin
from pools.errors import Refused
from pools.kit.operations import Outcome, operation
from pools.models import ApiKey
from tests.config.accounts import told

KEYS = "/admin/pools/apikey/"


@pytest.fixture
def run(ann, monkeypatch):
    """Posts three keys to an action with the given method."""
    for name in "abc":
        ann.post(f"{KEYS}add/", {"name": name})
    LogEntry.objects.all().delete()
    rows = " ".join(f"{key.pk}:0" for key in ApiKey.objects.order_by("-pk"))
    spec = operation("Revoke", bulk=True, together="revoke_all")
    monkeypatch.setattr(ApiKeyAdmin.revoke, "operation", spec)

    def run(method):
        monkeypatch.setattr(ApiKeyAdmin, "revoke_all", staticmethod(method), raising=False)
        return ann.post(f"{KEYS}do/revoke/", {"rows": rows})

    return run


def test_the_method_gets_every_row_and_says_where_to_go(run):
    response = run(lambda _, rows: Outcome("".join(map(str, rows)), "/admin/", rows[:2]))
    assert (told(response), response.url) == ("abc", "/admin/")
    history = LogEntry.objects.order_by("pk").values_list("object_repr", "change_message")
    assert list(history) == [("a", "Revoke. abc"), ("b", "Revoke. abc")]


def test_a_refusal_leads_back_and_leaves_no_history(run):
    def refuse(request, rows):
        raise Refused("Not now.")

    response = run(refuse)
    assert (told(response), response.url) == ("Not now.", KEYS)
    assert not LogEntry.objects.exists()
