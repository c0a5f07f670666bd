from unittest.mock import patch

import pytest
from django.contrib.admin.models import LogEntry

from bot.models import SeenUpdate
from pools.lifecycle import create_pool
from pools.models import Claim
from tests.config.accounts import read, told

UPDATES = "/admin/bot/seenupdate/"


def broken_handlers():
    return patch("bot.inbox.recording.handle", side_effect=ZeroDivisionError("a bug"))


@pytest.fixture
def failed(dibs, telegram):
    create_pool("seats", "command", capacity=5)
    dibs.expects_failures = True
    with broken_handlers():
        dibs.say(telegram.person(7), "/claim seats")
    return f"{UPDATES}{SeenUpdate.objects.get(state='failed').pk}/"


def test_a_failed_update_is_run_again_once(ann, failed):
    page = read(ann, f"{failed}change/")
    assert "ZeroDivisionError: a bug" in page
    assert "/claim seats" in page
    with broken_handlers():
        assert "did not go through" in told(ann.post(f"{failed}do/run_again/"))
    assert told(ann.post(f"{failed}do/run_again/")) == "It went through."
    assert "Only a failed update" in told(ann.post(f"{failed}do/run_again/"))
    assert Claim.objects.count() == 1
    assert LogEntry.objects.get().user.username == "ann"


def test_a_dismissed_update_never_takes_effect(ann, failed):
    ann.post(f"{failed}do/dismiss/")
    ann.post(f"{failed}do/run_again/")
    assert SeenUpdate.objects.get().outcome == "dismissed by admin:ann"
    assert not Claim.objects.exists()


def test_an_erased_payload_says_so(ann, failed):
    SeenUpdate.objects.update(payload="")
    assert "Erased." in read(ann, f"{failed}change/")


def test_search_and_filters(ann, dibs, telegram):
    twice = telegram.person(7).say("/help", deliver=False)
    block = telegram.person(8).block(deliver=False)
    for update in (twice, twice, block):
        dibs.post(update)

    def found(**query):
        return [row.user_id for row in ann.get(UPDATES, query).context["cl"].result_list]

    assert found(q=twice["update_id"]) == found(q=7) == found(redelivered="yes") == [7]
    assert found(kind="my_chat_member") == [8]
    assert found(state__exact="failed") == []
