"""Which of the two bots gets an update, and that Dibs is silent about the other's."""

import json
import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot import registration
from bot.beside.models import Forward
from bot.inbox.failed import run_again
from bot.models import Contact, Message, SeenUpdate, SupportTexts
from bot.payments.reconciliation import reconcile
from bot.routing import ROUTES
from bot.sandbox import Cut
from bot.telegram.client import fetch
from bot.turns import Response, Route
from pools.models import Claim, Payment
from tests.bot.shop import Shop, charge_id, warnings
from tests.pools.rig import make_pool
from tests.support.driver import buttons

GROUP = -5


def their_button(person, data):
    markup = {"inline_keyboard": [[{"text": "Press", "callback_data": data}]]}
    message = fetch("sendMessage", chat_id=person.id, text="Theirs", reply_markup=markup)
    return person.press(data, message, deliver=False)


def their_invoice(person, payload="hat:1"):
    terms = {"title": "Hat", "description": "A hat", "payload": payload, "currency": "XTR"}
    return fetch("sendInvoice", chat_id=person.id, prices=[{"label": "Hat", "amount": 9}], **terms)


def test_text_and_commands_go_to_whoever_has_them(other, ann):
    make_pool()
    theirs = ["hello", "/shop", "/shop drop", "/start", "/start ref_17", "/terms", "/paysupport"]
    assert [text for text in theirs if not other.say(ann, text)] == []
    assert ann.messages == []
    assert set(SeenUpdate.objects.values_list("outcome", flat=True)) == {"for the other bot"}

    SupportTexts(pk=1, terms="No resale.").save()
    ours = ["/start DROP", "/claim nope", "/mine", "/pools", "/help", "/cancel drop", "/terms"]
    for text in ours:
        before = len(ann.messages)
        assert (other.say(ann, text), len(ann.messages)) == (False, before + 1), text


def test_what_dibs_cannot_read_is_the_other_bots(other, telegram, ann):
    telegram.add_chat(GROUP, "group")
    sender = {"id": ann.id, "is_bot": False, "first_name": "Ann"}
    updates = [
        ann.say("talk", GROUP, deliver=False),
        ann.say("/mine@some_other_bot", GROUP, deliver=False),
        ann.forward(ann.say("/mine", deliver=False)["message"], deliver=False),
        {"update_id": 1, "edited_message": ann.say("/mine", deliver=False)["message"]},
        {"update_id": 2, "inline_query": {"id": "1", "from": sender, "query": "", "offset": ""}},
        {"update_id": 3, "poll_answer": {"poll_id": "1", "user": sender, "option_ids": []}},
        {"update_id": 4, "channel_post": {"chat": {"id": -1009, "type": "channel"}}},
        {"update_id": 5, "kind_of_the_future": 1},
    ]
    assert all(map(other.gets, updates))
    lanes = list(Forward.objects.order_by("pk").values_list("lane", flat=True))
    assert lanes == [*[ann.id] * 6, -1009, 0]
    assert not Message.objects.exists()


def test_stop_and_blocks_go_to_both_and_only_a_button_subscribes_again(other, ann, time_machine):
    assert other.say(ann, "/stop")
    assert "no more announcements" in ann.messages[0]["text"]
    assert not Contact.objects.get().subscribed
    assert other.say(ann, "/start")
    assert (Contact.objects.get().subscribed, len(ann.messages)) == (False, 1)
    (button,) = ann.messages[0]["reply_markup"]["inline_keyboard"][0]
    assert not other.gets(ann.press(button["callback_data"], ann.messages[0], deliver=False))
    assert "announcements again" in other.answer["text"]
    assert Contact.objects.get().subscribed
    time_machine.move_to(time.time() + 2)
    assert other.gets(ann.block(deliver=False))
    assert Contact.objects.get().blocked
    assert other.gets(ann.unblock(deliver=False))
    assert not Contact.objects.get().blocked


def test_a_button_belongs_to_the_bot_that_sent_it(other, ann):
    make_pool()
    other.say(ann, "/claim drop")
    card, claim = ann.messages[0], Claim.objects.get()
    lookalikes = [f"{action}:{claim.pk}" for action in ("cancel", "giveup", "accept", "invoice")]
    for data in [
        "buy",
        "menu:2",
        "{}",
        "claim:bonus",
        "language:de",
        f"answer:{claim.pk}:a",
        *lookalikes,
    ]:
        assert (other.gets(their_button(ann, data)), other.answer) == (True, {}), data
    assert (Claim.objects.get().state, Claim.objects.get().holder.language) == ("granted", "")

    assert not other.gets(their_button(ann, "claim:drop"))
    (cancel,) = [data for data in buttons(card).values() if str(data).startswith("cancel:")]
    assert not other.gets(ann.press(cancel, card, deliver=False))
    assert other.answer["method"] == "answerCallbackQuery"


@pytest.mark.parametrize("answered", [True, False])
def test_dibs_knows_its_button_even_if_the_send_is_unknown(other, telegram, ann, answered):
    if not answered:
        telegram.fail("sendMessage", Cut(accepted=True))
    other.say(ann, "/language")
    assert not other.gets(ann.press("language:de", deliver=False))
    assert "Deutsch" in other.answer["text"]


def test_the_other_bot_keeps_the_commands_of_its_menu_and_of_the_setting(other, ann, settings):
    make_pool()
    listed = [{"command": name, "description": "Ours"} for name in ("start", "help", "mine")]
    fetch("setMyCommands", commands=listed)
    registration.register_menu()
    settings.DIBS_FORWARD_COMMANDS = ["cancel"]
    assert all(other.say(ann, text) for text in ("/help", "/cancel", "/cancel order"))
    assert ann.messages == []
    assert not any(other.say(ann, text) for text in ("/start drop", "/cancel drop"))
    assert Claim.objects.get().state == "released"
    before = len(ann.messages)
    assert (other.say(ann, "/mine"), len(ann.messages)) == (True, before + 1)


def test_a_route_that_is_added_stays_with_dibs(other, ann, monkeypatch):
    assert other.say(ann, "/count")
    monkeypatch.setitem(ROUTES, "/count", Route(lambda turn: Response("count")))
    assert not other.say(ann, "/count")


def test_the_other_bots_sale_is_not_answered_recorded_or_warned_of(other, dibs, telegram, ann):
    shop = Shop(dibs)
    SupportTexts(pk=1, terms="No resale.", paysupport="Write to us.").save()
    ours, theirs = shop.invoice(ann), their_invoice(ann)
    assert (other.gets(ann.checkout(theirs, deliver=False)), other.answer) == (True, {})
    assert other.gets(paid := ann.charge(theirs, deliver=False))
    assert other.gets(telegram.refund(charge_id(paid), deliver=False))
    ann.charge(their_invoice(ann), deliver=False)

    assert not other.gets(ann.checkout(ours, deliver=False))
    assert other.answer["ok"]
    missed = ann.charge(ours, deliver=False)
    report = reconcile()
    assert (report.payments_found, report.refunds_found, report.foreign) == (1, 0, [])
    assert list(Payment.objects.values_list("charge_id", "state")) == [(charge_id(missed), "kept")]
    assert "foreign_charges" not in warnings()
    assert not other.gets(missed)


def test_an_invoice_that_dibs_signed_with_a_lost_key_is_still_reported(other, dibs, ann, settings):
    invoice = Shop(dibs).invoice(ann)
    settings.SECRET_KEY = "another"
    assert not other.gets(ann.charge(invoice, deliver=False))
    assert "foreign_charges" in warnings()


def test_an_update_that_failed_is_handed_on_when_it_is_run_again(other, dibs, ann, monkeypatch):
    dibs.expects_failures = True
    ann.say("/start", deliver=False)
    with monkeypatch.context() as patch:
        patch.setattr("bot.inbox.recording.prove_arrival", lambda sightings: 1 / 0)
        assert not other.gets(press := their_button(ann, "buy"))
    assert not Forward.objects.exists()
    assert run_again(SeenUpdate.objects.get())
    other.drain()
    assert (other.updates, Message.objects.count()) == ([press], 0)


def test_a_claim_costs_no_statement_more(other, dibs, telegram, settings):
    make_pool(capacity=5)

    def statements(user_id):
        update = json.dumps(telegram.person(user_id).say("/start drop", deliver=False))
        with CaptureQueriesContext(connection) as log:
            dibs.post_raw(update)
        return len(log)

    statements(1)
    beside = statements(2)
    settings.DIBS_FORWARD_URL = ""
    assert statements(3) == beside
    assert Claim.objects.count() == 3
