import json
import logging
import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from bot.inbox import failed, intake, recording
from bot.inbox.polling import Poller
from bot.models import Message, SeenUpdate
from bot.retention import prune
from bot.telegram.updates import parse_update
from pools.audit import audit
from pools.lifecycle import create_pool
from pools.models import Claim, Event, Holder


@pytest.fixture
def keys(db):
    return create_pool("keys", "test", capacity=2)


def together(dibs, *updates):
    batch = [parse_update(json.dumps(update).encode()) for update in updates]
    return [result.result() for result in dibs.intake.submit_together(batch)]


@pytest.mark.parametrize("secret", ["", "wrong", "ü"])
def test_a_wrong_secret_stores_nothing(dibs, secret):
    assert dibs.post_raw('{"update_id": 1}', secret).status_code == 403
    assert not SeenUpdate.objects.exists()


@pytest.mark.parametrize(
    "body",
    ["", "{", "[]", "null", "{}", '{"update_id": "1"}', '{"update_id": true}', "[" * 100_000],
    ids=lambda body: body[:20],
)
def test_what_is_not_an_update_gets_400(dibs, body):
    assert dibs.post_raw(body).status_code == 400


def test_an_id_that_no_column_holds_gets_400(dibs):
    assert dibs.post_raw(json.dumps({"update_id": 2**63})).status_code == 400


def test_the_limit_is_one_mebibyte(dibs):
    body = '{"update_id": 1}'.ljust(1024 * 1024)
    assert dibs.post_raw(body + " ").status_code == 413
    assert dibs.post_raw(body).status_code == 200
    assert Client().get("/telegram/webhook/").status_code == 405


@pytest.mark.parametrize(
    "content",
    [
        {},
        {"future_kind": {"x": 1}},
        {"message": None},
        {"message": {"chat": "x"}},
        {"message": {"chat": {"id": 2**70}, "text": "/start"}},
        {"callback_query": {"id": "1"}},
    ],
)
def test_unknown_and_malformed_kinds_are_stored_as_ignored(dibs, content):
    assert dibs.post({"update_id": 5, **content}) == {}
    seen = SeenUpdate.objects.get()
    assert seen.state == "ignored"
    assert seen.outcome


@pytest.mark.parametrize("data", [rb"\u0000", rb"\ud800", b"\xed\xa0\x80\xff", rb"\\u0000"])
def test_bytes_that_no_database_takes_are_harmless(dibs, keys, data):
    press = dibs.telegram.person(7, first_name="NAME").press("claim:DATA", deliver=False)
    body = json.dumps(press).encode().replace(b"DATA", data).replace(b"NAME", data)
    assert "no pool" in dibs.post_raw(body).json()["text"]
    assert SeenUpdate.objects.get().state == "handled"


def test_an_emoji_survives_the_cleaning(dibs):
    dibs.say(dibs.telegram.person(7, first_name="😀 \\u0000"), "/start")
    assert Holder.objects.get().name == "😀 \\u0000"


def test_a_redelivery_changes_nothing_and_gets_the_first_answer(dibs, keys):
    press = dibs.telegram.person(7).press("claim:keys", deliver=False)
    first = dibs.post(press)
    assert together(dibs, press, press) == [first, first]
    assert "You got it" in first["text"]
    assert SeenUpdate.objects.get().redeliveries == 2
    assert (Claim.objects.count(), Message.objects.count()) == (1, 1)


def test_a_batch_may_hold_one_update_twice(dibs, keys):
    press = dibs.telegram.person(7).press("claim:keys", deliver=False)
    first, second = together(dibs, press, press)
    assert first == second
    assert SeenUpdate.objects.get().redeliveries == 1
    assert Claim.objects.count() == 1


def test_each_update_of_a_batch_sees_the_effect_of_the_one_before(dibs):
    create_pool("seat", "test", capacity=1)
    ann, bob = dibs.telegram.person(7), dibs.telegram.person(8)
    script = [(ann, "/claim"), (bob, "/claim"), (ann, "/cancel"), (bob, "/claim"), (ann, "/claim")]
    together(dibs, *(who.say(f"{command} seat", deliver=False) for who, command in script))
    outcomes = SeenUpdate.objects.order_by("update_id").values_list("outcome", flat=True)
    assert [outcome.removeprefix("seat: ") for outcome in outcomes] == [
        *("granted", "sold_out", "released", "granted", "sold_out")
    ]
    assert not audit()


def test_ids_may_go_down_and_belong_to_one_bot(dibs, settings):
    person = dibs.telegram.person(7)
    for update_id in (800_000_000, 120_000_000):
        dibs.post({**person.say("/help", deliver=False), "update_id": update_id})
    settings.TELEGRAM_BOT_TOKEN = "99:another-bot"
    dibs.post({**person.say("/help", deliver=False), "update_id": 800_000_000})
    assert list(SeenUpdate.objects.values_list("state", "redeliveries")) == [("handled", 0)] * 3


@pytest.fixture
def poison(dibs, monkeypatch):
    """User 13's updates fail after their slot has been taken, until `poison.clear()`."""
    dibs.expects_failures = True
    poisoned, enqueue = {"tg:13"}, recording.enqueue_replies

    def enqueue_or_raise(replies):
        if Claim.objects.filter(holder__key__in=poisoned).exists():
            raise ValueError("SECRET-CODE")
        enqueue(replies)

    monkeypatch.setattr(recording, "enqueue_replies", enqueue_or_raise)
    return poisoned


def test_a_failing_update_is_kept_and_spares_its_batch(dibs, keys, poison, caplog):
    updates = [dibs.telegram.person(n).say("/claim keys", deliver=False) for n in (7, 13, 8)]
    with caplog.at_level(logging.INFO):
        together(dibs, *updates)
    assert {claim.holder.key for claim in Claim.objects.all()} == {"tg:7", "tg:8"}
    seen = SeenUpdate.objects.get(state="failed")
    assert "ValueError: SECRET-CODE" in seen.error
    assert f"update {seen.update_id} failed" in caplog.text
    assert "SECRET-CODE" not in caplog.text
    assert not audit()


def test_a_failed_update_runs_again_once_and_only_when_asked(dibs, keys, poison):
    update = dibs.telegram.person(13).say("/claim keys", deliver=False)
    dibs.post(update)
    seen = SeenUpdate.objects.get(state="failed")
    assert not failed.run_again(seen)
    poison.clear()
    dibs.post(update)
    assert not Claim.objects.exists()
    assert [failed.run_again(seen), failed.run_again(seen)] == [True, False]
    assert (Claim.objects.count(), Message.objects.count()) == (1, 1)
    assert SeenUpdate.objects.values_list("state", "error").get() == ("handled", "")


def test_failed_updates_outlive_pruning_until_dismissed(dibs, keys, poison):
    dibs.post(dibs.telegram.person(13).say("/claim keys", deliver=False))
    dibs.post(dibs.telegram.person(7).say("/claim keys", deliver=False))
    with time_machine.travel(timezone.now() + timedelta(hours=71)):
        assert prune()["updates"] == 0
    with time_machine.travel(timezone.now() + timedelta(hours=73)):
        assert prune() == {"updates": 1, "command marks": 1, "messages": 0}
        assert failed.dismiss(SeenUpdate.objects.get(), "admin:ann")
        assert prune()["updates"] == 1


@pytest.mark.parametrize(("failures", "status"), [(2, 200), (3, 503)])
def test_a_transient_database_error_is_retried_and_never_stored_as_failed(
    transactional_db, dibs, keys, monkeypatch, failures, status
):
    errors, enqueue = [OperationalError("deadlock detected")] * failures, recording.enqueue_replies

    def enqueue_or_raise(replies):
        if errors:
            raise errors.pop()
        enqueue(replies)

    monkeypatch.setattr(recording, "enqueue_replies", enqueue_or_raise)
    monkeypatch.setattr(intake, "RETRY_WAITS", (0, 0))
    update = dibs.telegram.person(7).say("/claim keys", deliver=False)
    assert dibs.post_raw(json.dumps(update)).status_code == status
    stored = [model.objects.count() for model in (SeenUpdate, Claim, Message)]
    assert stored == [int(status == 200)] * 3
    dibs.post(update)
    assert Event.objects.filter(kind="granted").count() == 1


def test_an_update_that_waited_too_long_gets_503(dibs, monkeypatch, caplog):
    monkeypatch.setattr(intake, "PATIENCE", -1)
    assert dibs.post_raw('{"update_id": 1}').status_code == 503
    assert "update 1 was answered with 503: it waited more than" in caplog.text
    assert not SeenUpdate.objects.exists()


def test_a_crowd_costs_no_more_queries_than_one_refusal(dibs, django_assert_max_num_queries):
    create_pool("full", "test", capacity=0)
    updates = [dibs.telegram.person(n).say("/start full", deliver=False) for n in range(1, 101)]
    with django_assert_max_num_queries(14):
        together(dibs, *updates)
    assert Message.objects.count() == 100


@pytest.mark.postgresql
def test_most_outcomes_are_written_without_new_index_entries(dibs):
    def updated_in_place():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_stat_get_xact_tuples_hot_updated('bot_seenupdate'::regclass)")
            return cursor.fetchone()[0]

    updates = [dibs.telegram.person(n).say("/mine", deliver=False) for n in range(1, 101)]
    before = updated_in_place()
    together(dibs, *updates)
    assert updated_in_place() - before > 70


@pytest.mark.parametrize(("people", "is_rush"), [(intake.RUSH - 1, False), (intake.RUSH, True)])
def test_only_a_crowd_makes_exports_give_way(dibs, keys, monkeypatch, people, is_rush):
    signs = []
    monkeypatch.setattr(intake.rush, "note_crowd", lambda: signs.append(True))
    crowd = [dibs.telegram.person(n + 1).say("/claim keys", deliver=False) for n in range(people)]
    together(dibs, *crowd)
    assert bool(signs) == is_rush


def test_an_update_that_arrives_while_a_batch_is_read_shares_its_commit(dibs, keys, monkeypatch):
    first, *late = (dibs.telegram.person(n).say("/claim keys", deliver=False) for n in range(1, 6))
    chats_to_ask, record, commits = intake.chats_to_ask, intake.record, []

    def another_arrives(batch):
        intake.Intake.submit(dibs.intake, parse_update(json.dumps(late.pop(0)).encode()))
        return chats_to_ask(batch)

    def counting(batch, *limits):
        commits.append([incoming.update.user_id for incoming in batch])
        return record(batch, *limits)

    monkeypatch.setattr(intake, "chats_to_ask", another_arrives)
    monkeypatch.setattr(intake, "record", counting)
    together(dibs, first)
    # The fourth is left for the next batch: a steady stream must not put the commit off.
    assert commits == [[1, 2, 3]]
    assert sorted(Claim.objects.values_list("holder__key", flat=True)) == ["tg:1", "tg:2"]


def test_talk_in_a_group_leaves_its_words_in_no_row(dibs, keys):
    person = dibs.telegram.person(7, "Bystander")
    for text in ("my secret plans", "/claim keys"):
        update = person.say(text, deliver=False)
        update["message"]["chat"] = {"id": -1005, "type": "supergroup", "title": "Club"}
        dibs.post(update)
    talk, claim = SeenUpdate.objects.order_by("pk")
    assert (talk.state, talk.payload, "/claim keys" in claim.payload) == ("ignored", "", True)


@pytest.mark.both
def test_a_statement_that_can_never_work_fails_one_update_and_stops_no_polling(
    dibs, keys, monkeypatch
):
    def enqueue_or_raise(replies):
        if Claim.objects.filter(holder__key="tg:13").exists():
            connection.cursor().execute(f"SELECT {', '.join(['1'] * 40_000)}")

    monkeypatch.setattr(recording, "enqueue_replies", enqueue_or_raise)
    updates = [dibs.telegram.person(n).say("/claim keys") for n in (13, 7)]
    poller = Poller(dibs.intake, threading.Event())
    poller.step(0)
    poller.step(0)
    assert dibs.telegram.acknowledged == {update["update_id"] for update in updates}
    assert dict(SeenUpdate.objects.values_list("user_id", "state")) == {13: "failed", 7: "handled"}
