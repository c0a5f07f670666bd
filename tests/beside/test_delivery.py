"""Forwarding: once, unchanged, in order, again after a failure, and the method in a reply."""

import json
import time
from concurrent.futures import wait
from datetime import timedelta
from io import StringIO
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from bot.beside import forwarder, queue
from bot.beside.models import Forward
from bot.models import SeenUpdate
from bot.retention import prune
from bot.sandbox import Cut, Error
from config.monitoring.doctor import examine
from config.rehearsal.processes import refusing_port
from pools import operating
from pools.models import Holder
from tests.beside.rig import SECRET
from tests.beside.test_ownership import their_button, their_invoice
from tests.config.accounts import logged_in, read
from tests.support.driver import buttons

KEYBOARD = {"inline_keyboard": [[{"text": "Buy", "callback_data": "buy"}]]}
CALL = {"method": "sendMessage", "chat_id": 1, "text": "Zoë & 100%"}
AS_TEXT = {**CALL, "reply_markup": json.dumps(KEYBOARD)}


@pytest.fixture
def later(other, time_machine):
    time_machine.move_to(timezone.now(), tick=False)

    def move(seconds):
        time_machine.shift(timedelta(seconds=seconds))
        other.drain()

    return move


def states():
    return list(Forward.objects.order_by("pk").values_list("state", flat=True))


@pytest.mark.both
def test_the_very_bytes_are_handed_on_once(other, dibs):
    body = b'{ "update_id":7, "callback_query":{"id":"1","from":{"id":5},"data":"\xff\\u0000"} }'
    for _ in range(2):
        assert dibs.post_raw(body).json() == {}
        other.drain()
    assert other.bodies == [body]
    assert bytes(Forward.objects.get().body) == b""


@pytest.mark.both
def test_a_failure_holds_back_that_person_alone_and_keeps_their_order(other, later, ann, bob):
    other.status = lambda update: 500 if update["message"]["text"] == "a1" else 200
    for person, text in [(ann, "a1"), (bob, "b1"), (ann, "a2"), (bob, "b2"), (ann, "a3")]:
        other.say(person, text)
    later(1)
    assert other.texts == ["b1", "b2"]
    other.status = 200
    later(1)
    assert other.texts == ["b1", "b2", "a1", "a2", "a3"]


@pytest.mark.both
def test_a_checkout_waits_three_seconds_for_the_persons_earlier_updates(other, later, ann):
    other.status = lambda update: 500 if "message" in update else 200
    other.say(ann, "poison")
    assert not other.gets(checkout := ann.checkout(their_invoice(ann), deliver=False))
    later(3)
    assert other.updates == [checkout]


def test_a_checkout_has_room_of_its_own_in_a_rush(other, dibs, telegram, ann):
    for user_id in range(10, 15):
        dibs.post(telegram.person(user_id).say("hello", deliver=False))
    ann.say("/start", deliver=False)
    dibs.post(ann.checkout(their_invoice(ann), deliver=False))
    assert [row.kind for row in queue.lease(2, 2)] == ["message", "message", "pre_checkout_query"]


def test_a_press_expires_and_a_message_is_kept_for_an_operator(other, later, ann, bob):
    other.status = 503
    other.say(bob, "hello")
    ann.say("/start", deliver=False)
    other.gets(their_button(ann, "buy"))
    later(151)
    queue.lapse()
    assert states() == ["waiting", "expired"]
    later(24 * 3600)
    later(100 * 24 * 3600)
    prune()
    assert (states(), SeenUpdate.objects.count()) == (["set_aside"], 0)

    operator, row = logged_in("olga", "Operator"), Forward.objects.get()
    assert "It answered 503." in read(operator, f"/admin/bot/forward/{row.pk}/change/")
    other.status = 200
    for _ in range(2):
        operator.post(f"/admin/bot/forward/{row.pk}/do/try_again/")
        other.drain()
    assert other.texts == ["hello"]


def test_dropping_an_update_frees_those_behind_it(other, later, ann):
    other.status = lambda update: 500 if update["message"]["text"] == "poison" else 200
    other.say(ann, "poison")
    other.say(ann, "next")
    first = Forward.objects.earliest("pk")
    logged_in("olga", "Operator").post(f"/admin/bot/forward/{first.pk}/do/drop/")
    other.drain()
    assert (other.texts, states()) == (["next"], ["dropped", "delivered"])


def test_retry_after_is_obeyed_and_a_redirect_is_not(other, later, ann):
    other.status, other.headers = 307, {"Retry-After": "20", "Location": other.url}
    other.say(ann, "hello")
    later(19)
    assert len(other.bodies) == 1
    later(1)
    assert len(other.bodies) == 2


def test_a_bot_that_is_down_is_only_probed(other, later, telegram, settings, monkeypatch):
    monkeypatch.setattr(forwarder, "OUTAGE_AFTER", 3)
    monkeypatch.setattr(forwarder, "PROBE_SECONDS", 3600)
    settings.DIBS_FORWARD_URL = f"http://127.0.0.1:{refusing_port()}/hook/123456:its-token"
    for user_id in range(1, 8):
        other.say(telegram.person(user_id), "hello")
    errors = list(Forward.objects.order_by("pk").values_list("error", flat=True))
    assert errors == ["Connection refused."] * 3 + [""] * 4
    settings.DIBS_FORWARD_URL = other.url
    other.forwarder._next_probe = 0
    later(1)
    assert len(other.updates) == 7


def test_a_lease_lasts_while_its_call_does_and_no_longer(other, dibs, later, ann):
    dibs.post(ann.say("hello", deliver=False))
    rows = queue.lease(1, 1)
    later(14)
    queue.renew(rows)
    later(14)
    assert other.texts == []
    later(1)
    assert other.texts == ["hello"]
    queue.note_failure(rows[0], "From the process that was thought dead")
    assert list(Forward.objects.values_list("state", "error")) == [("delivered", "")]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        (
            "application/json; charset=utf-8",
            json.dumps({**CALL, "reply_markup": KEYBOARD}).encode(),
        ),
        ("application/x-www-form-urlencoded", urlencode(AS_TEXT).encode()),
        (MULTIPART_CONTENT, encode_multipart(BOUNDARY, AS_TEXT)),
    ],
    ids=["json", "form", "multipart"],
)
def test_a_method_in_the_reply_is_carried_out(other, ann, content_type, body):
    other.replies(content_type, body)
    other.say(ann, "/shop")
    (message,) = ann.messages
    assert (message["text"], buttons(message)) == (CALL["text"], {"Buy": "buy"})
    assert Forward.objects.get().reply == "sendMessage: done"


@pytest.mark.parametrize(
    ("content_type", "body", "noted"),
    [
        ("text/plain", b"OK", ""),
        ("application/json", b"", ""),
        ("application/json", b"true", ""),
        ("application/json", b"{", "unreadable: JSONDecodeError"),
        ("multipart/form-data", b"no boundary", "unreadable: ValueError"),
        (
            "application/json",
            b'{"method":"deleteWebhook"}',
            "deleteWebhook: not allowed in a reply",
        ),
        ("application/json", b'{"method":"send message"}', "its `method` is no method's name"),
    ],
)
def test_a_reply_with_no_usable_method_still_counts_as_delivered(
    other, telegram, ann, content_type, body, noted
):
    other.replies(content_type, body)
    assert other.say(ann, "/shop")
    assert list(Forward.objects.values_list("state", "reply")) == [("delivered", noted)]
    assert telegram.calls == []


@pytest.mark.parametrize(
    ("fault", "messages", "noted"),
    [
        (Error(429, retry_after=1), 1, "sendMessage: done"),
        (Cut(accepted=True), 1, "sendMessage: unknown"),
        (Error(400), 0, "sendMessage: failed"),
    ],
)
def test_a_reply_is_repeated_only_if_it_had_no_effect(other, telegram, ann, fault, messages, noted):
    other.replies("application/json", json.dumps(CALL).encode())
    telegram.fail("sendMessage", fault)
    other.say(ann, "/shop")
    assert (len(ann.messages), len(other.bodies)) == (messages, 1)
    assert Forward.objects.get().reply.startswith(noted)


def test_a_death_during_the_reply_repeats_neither_it_nor_the_update(other, dibs, later, ann):
    other.replies("application/json", json.dumps(CALL).encode())
    dibs.post(ann.say("first", deliver=False))
    dying = forwarder.Forwarder()
    dying.step()
    wait(dying.in_flight)
    dying._settle_reply = lambda *arguments: None
    dying.settle_ended()
    wait(dying.in_flight)
    other.reply = b""
    assert not other.say(ann, "second")
    other.forwarder._next_tending = time.monotonic()
    later(15)
    assert (other.texts, len(ann.messages)) == (["first", "second"], 1)
    assert Forward.objects.earliest("pk").reply == queue.CUT_SHORT


def test_erasure_drops_what_waits_but_for_a_payment(other, later, ann):
    other.status = 503
    other.say(ann, "my address")
    other.gets(paid := ann.charge(their_invoice(ann), deliver=False))
    operating.erase(Holder.objects.get(), "test")
    other.status = 200
    later(1)
    assert other.updates == [paid]
    # Dibs keeps nothing of a block by someone erased, and the other bot must hear of it anyway.
    assert other.gets(ann.block(deliver=False))
    assert {bytes(body) for body in Forward.objects.values_list("body", flat=True)} == {b""}


def test_after_a_restore_nothing_is_handed_on_unasked(other, dibs, ann):
    dibs.post(ann.say("hello", deliver=False))
    dibs.post(their_button(ann, "buy"))
    call_command("afterrestore", stdout=(output := StringIO()))
    other.drain()
    assert (other.bodies, states()) == ([], ["set_aside", "expired"])
    assert "set aside for the other bot: 1." in output.getvalue()


def test_doctor_tries_the_address_and_the_secret_and_shows_neither(other, settings):
    def found():
        *_, finding = examine(["forward"])
        assert "its-token" not in finding.text
        assert SECRET not in finding.text
        return f"{finding.verdict}: {finding.text}"

    settings.DIBS_FORWARD_COMMANDS = ["help", "shop"]
    assert found().startswith("ok")
    assert found().endswith("it gets /help.")
    assert list(other.updates[0]) == ["update_id"]
    settings.DIBS_FORWARD_SECRET = "wrong"
    assert "It answered 401. Set DIBS_FORWARD_SECRET" in found()
    settings.DIBS_FORWARD_URL = f"http://127.0.0.1:{refusing_port()}/its-token"
    assert "Connection refused. Start it" in found()
