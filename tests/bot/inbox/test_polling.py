import threading

import pytest

from bot.inbox import intake as intake_module
from bot.inbox import polling
from bot.inbox.polling import Poller
from bot.models import Message, SeenUpdate
from bot.outbox.queue import enqueue
from bot.sandbox import Error
from pools.lifecycle import create_pool
from pools.models import Claim
from tests.support.waiting import wait_until


@pytest.fixture
def poller(dibs):
    create_pool("keys", "test", capacity=1)
    return Poller(dibs.intake, threading.Event())


def test_presses_are_answered_ahead_of_a_long_queue(dibs, poller):
    enqueue([Message(chat_id=n, kind="reply", params={"text": "x"}) for n in range(100, 5100)])
    presses = [dibs.telegram.person(n).press("claim:keys") for n in (7, 8)]
    poller.step(0)
    wait_until(lambda: len(dibs.telegram.answers) == 2)
    won, lost = (dibs.telegram.answers[press["callback_query"]["id"]]["text"] for press in presses)
    assert "You got it" in won
    assert "Sold out" in lost
    assert not dibs.telegram.calls_to("sendMessage")


def test_a_claim_stands_although_its_answer_came_too_late(dibs, poller):
    dibs.telegram.fail("answerCallbackQuery", Error(400, "Bad Request: query is too old"))
    dibs.telegram.person(7).press("claim:keys")
    poller.step(0)
    wait_until(lambda: dibs.telegram.calls_to("answerCallbackQuery"))
    assert Claim.objects.get().state == "granted"


def test_an_update_is_confirmed_only_after_its_commit(dibs, poller, monkeypatch):
    update = dibs.telegram.person(7).say("/claim keys")
    with monkeypatch.context() as patch:
        patch.setattr(intake_module, "PATIENCE", -1)
        poller.step(0)
        poller.step(0)
    assert not dibs.telegram.acknowledged
    poller.step(0)
    poller.step(0)
    assert dibs.telegram.acknowledged == {update["update_id"]}
    assert SeenUpdate.objects.get().redeliveries == 0


def test_a_restarted_poller_absorbs_the_replay(dibs, poller):
    dibs.telegram.person(7).say("/claim keys")
    poller.step(0)
    Poller(dibs.intake, threading.Event()).step(0)
    assert SeenUpdate.objects.get().redeliveries == 1
    assert Message.objects.count() == 1


def test_the_offset_follows_ids_that_start_afresh(dibs, poller):
    person = dibs.telegram.person(7)
    person.say("/help")
    poller.step(0)
    dibs.telegram.deliver({**person.say("/claim keys", deliver=False), "update_id": 12})
    poller.step(0)
    poller.step(0)
    assert dibs.telegram.calls_to("getUpdates")[-1].params["offset"] == 13


def test_polling_outlives_an_error(dibs, poller, monkeypatch, caplog):
    monkeypatch.setattr(polling, "ERROR_WAIT_SECONDS", 0)
    dibs.telegram.fail("getUpdates", Error(502, html=True))
    dibs.telegram.person(7).say("/claim keys")
    poller.step(0)
    poller.step(0)
    assert "getUpdates failed" in caplog.text
    assert Claim.objects.exists()
