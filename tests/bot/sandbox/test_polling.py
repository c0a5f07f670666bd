from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.sandbox import Sandbox, delivery, updates
from tests.bot.sandbox.rig import Client
from tests.support.waiting import wait_until


@pytest.fixture
def long_poll(sandbox, api):
    def start():
        before = len(sandbox.calls)
        poll = threads.submit(api.post, "getUpdates", timeout=5)
        wait_until(lambda: len(sandbox.calls) > before)
        return poll

    with ThreadPoolExecutor() as threads:
        yield start


def test_offsets(sandbox, api):
    a, b, c, d = (sandbox.person(7).say(text) for text in "abcd")
    assert api("getUpdates", limit=2) == [a, b]
    assert api("getUpdates", offset=d["update_id"] + 100) == [a, b, c, d]
    assert api("getUpdates", offset=b["update_id"]) == [b, c, d]
    assert api("getUpdates", offset=-1) == [d]
    assert sandbox.acknowledged == {a["update_id"]}


def test_a_redelivered_update_is_served_once_more_despite_the_offset(sandbox, api):
    old = sandbox.person(7).say("old")
    offset = api("getUpdates")[-1]["update_id"] + 1
    new = sandbox.person(7).say("new")
    sandbox.deliver(old)
    assert api("getUpdates", offset=offset) == [old, new]
    assert api("getUpdates", offset=new["update_id"] + 1) == []
    assert sandbox.pending_updates == 0


def test_a_newer_poll_ends_the_older_and_gets_the_update(sandbox, long_poll):
    older, newer = long_poll(), long_poll()
    assert "other getUpdates" in older.result().json()["description"]
    update = sandbox.person(7).say("Hi")
    assert newer.result().json()["result"] == [update]


def test_a_poll_that_repeats_its_offset_at_once_gets_one_update(monkeypatch):
    monkeypatch.setattr(delivery, "REPEAT_GETS_ONE_SECONDS", 60)
    with Sandbox(flood_limits=True) as sandbox, (api := Client(sandbox)).http:
        a, b, c = (sandbox.person(7).say(text) for text in "abc")
        assert (api("getUpdates"), api("getUpdates")) == ([a, b, c], [a])
        assert api("getUpdates", offset=b["update_id"]) == [b, c]


def test_a_full_queue_drops_new_updates(sandbox, api, monkeypatch):
    monkeypatch.setattr(updates, "MAX_BACKLOG", 2)
    sent = [sandbox.person(7).say(text) for text in "abc"]
    assert api("getUpdates") == sent[:2]


def test_a_webhook_excludes_polling(api, hook, long_poll):
    poll = long_poll()
    api("setWebhook", url=hook.url)
    assert "terminated by setWebhook" in poll.result().json()["description"]
    assert api.refusal("getUpdates").startswith("409 Conflict: can't use getUpdates")
    api("deleteWebhook")
    assert api("getUpdates") == []


def test_stopping_does_not_wait_for_a_poll(sandbox, long_poll):
    poll = long_poll()
    sandbox.stop()
    assert poll.exception() is not None
    assert sandbox.person(7).say("Hi")["message"]["text"] == "Hi"
