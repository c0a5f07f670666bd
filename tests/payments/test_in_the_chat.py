import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.inbox.polling import Poller
from bot.models import SupportTexts
from bot.outbox.pacing import pause_sending, resume_sending
from bot.sandbox import Cut
from pools.lifecycle import change_pool
from pools.models import Claim
from pools.stock import add_codes
from tests.bot.shop import HOLD_SECONDS, PRICE, charge_id, payment_states, told, warnings
from tests.pools.rig import ACTOR, counts, standing
from tests.support.driver import buttons
from tests.support.waiting import wait_until


def test_a_buyer_gets_the_code_only_after_paying(dibs, shop, ann):
    change_pool(shop.pool, ACTOR, capacity=0)
    add_codes(shop.pool, ["SECRET-1"], ACTOR)
    invoice = shop.invoice(ann)
    dibs.say(ann, "/mine")
    assert shop.checkout(ann, invoice)["ok"]
    assert "SECRET-1" not in str(ann.messages)
    shop.pay(ann, invoice)
    dibs.drain()
    assert (told(ann, "Payment received"), told(ann, "SECRET-1")) == (1, 1)
    assert (payment_states(), shop.telegram.balance) == (["kept"], PRICE)


def test_the_longest_title_and_description_still_make_an_invoice(shop, ann):
    change_pool(shop.pool, ACTOR, title="🎟" * 100, description="<&>" * 333)
    assert shop.invoice(ann)["invoice"]["title"].startswith("🎟🎟")


def test_a_hold_does_not_run_out_while_its_invoice_is_queued(dibs, shop, ann, time_machine):
    pause_sending(ACTOR)
    assert dibs.say(ann, "/claim drop") == []
    time_machine.shift(10 * HOLD_SECONDS)
    dibs.drain()
    resume_sending()
    dibs.drain()
    time_machine.shift(HOLD_SECONDS - 30)
    dibs.drain()
    assert standing(shop.pool) == {ann.id: "held"}
    time_machine.shift(30)
    dibs.drain()
    assert (counts(shop.pool), told(ann, "has lapsed")) == ((1, 1), 1)


def test_claiming_again_and_a_new_invoice_do_not_prolong_the_hold(dibs, shop, ann, time_machine):
    shop.invoice(ann)
    deadline = Claim.objects.get().expires_at
    time_machine.shift(HOLD_SECONDS / 2)
    (card,) = dibs.say(ann, "/claim drop")
    dibs.press(ann, buttons(card)["Send the invoice again"])
    assert "invoice" in ann.messages[-1]
    assert Claim.objects.get().expires_at == deadline


def test_an_invoice_of_unknown_fate_starts_the_clock_and_is_not_repeated(dibs, shop, ann):
    shop.telegram.fail("sendInvoice", Cut(accepted=False))
    assert dibs.say(ann, "/claim drop") == []
    assert Claim.objects.get().expires_at
    assert len(shop.telegram.calls_to("sendInvoice")) == 1


def test_a_winner_in_a_channel_gets_the_invoice_on_starting_the_bot(dibs, shop, ann):
    channel = {"message_id": 1, "date": 1, "chat": {"id": -100, "type": "channel"}}
    assert dibs.press(ann, "claim:drop", channel)["url"].endswith("?start=drop")
    assert ann.messages == []
    (invoice,) = dibs.say(ann, "/start drop")
    assert shop.checkout(ann, invoice)["ok"]


def test_accepting_an_offer_leads_to_an_invoice(dibs, shop, ann, bob):
    change_pool(shop.pool, ACTOR, waitlist=True, offer_seconds=60)
    shop.invoice(ann)
    dibs.say(bob, "/claim drop")
    dibs.say(ann, "/cancel drop")
    dibs.press(bob, buttons(bob.messages[-1])["Accept"])
    shop.pay(bob, bob.messages[-1])
    assert standing(shop.pool) == {bob.id: "granted"}


def test_a_checkout_is_answered_inline_and_a_redelivery_alike(dibs, shop, ann, time_machine):
    invoice = shop.invoice(ann)
    pause_sending(ACTOR)
    time_machine.shift(HOLD_SECONDS - 30)
    query = ann.checkout(invoice, deliver=False)
    answer = dibs.post(query)
    assert answer == {
        "method": "answerPreCheckoutQuery",
        "ok": True,
        "pre_checkout_query_id": query["pre_checkout_query"]["id"],
    }
    assert Claim.objects.get().expires_at > timezone.now() + timedelta(seconds=90)
    time_machine.shift(HOLD_SECONDS)
    assert dibs.post(query) == answer
    assert "has ended" in shop.checkout(ann, invoice)["error_message"]


def test_under_polling_a_checkout_is_answered_past_a_paused_queue(dibs, shop, ann):
    invoice = shop.invoice(ann)
    pause_sending(ACTOR)
    query = ann.checkout(invoice)["pre_checkout_query"]
    Poller(dibs.intake, threading.Event()).step(long_poll=0)
    assert wait_until(lambda: shop.telegram.checkout_answers.get(query["id"]))["ok"]


@pytest.mark.parametrize(
    "change",
    [
        {"total_amount": 1},
        {"currency": "USD"},
        {"invoice_payload": "1:1:1:25:unsigned"},
        {"invoice_payload": "\0é"},
        {"from": {"id": 2, "is_bot": False, "first_name": "Bob"}},
    ],
    ids=str,
)
def test_a_checkout_that_is_not_for_the_invoice_is_refused(dibs, shop, ann, change):
    query = ann.checkout(shop.invoice(ann), deliver=False)
    query["pre_checkout_query"].update(change)
    answer = dibs.post(query)
    assert (answer["ok"], "not valid for you" in answer["error_message"]) == (False, True)


def test_a_repeated_charge_changes_nothing_and_a_second_is_refunded_once(dibs, shop, ann):
    invoice = shop.invoice(ann)
    first = shop.pay(ann, invoice)
    dibs.post(shop.telegram.renumber(first))
    assert "nothing to pay" in shop.checkout(ann, invoice)["error_message"]
    second = shop.pay(ann, invoice)
    for _ in range(2):
        dibs.drain()
        dibs.post(shop.telegram.renumber(second))
    assert (payment_states(), shop.refund_calls()) == (["kept", "refunded"], [charge_id(second)])
    assert (standing(shop.pool), shop.telegram.balance) == ({ann.id: "granted"}, PRICE)
    assert (told(ann, "Payment received"), told(ann, "⭐ back")) == (1, 1)


def test_a_late_payment_for_a_slot_sold_since_is_refunded_once(dibs, shop, ann, bob, time_machine):
    invoice = shop.invoice(ann)
    time_machine.shift(HOLD_SECONDS)
    shop.pay(bob, shop.invoice(bob))
    late = shop.pay(ann, invoice)
    dibs.post(shop.telegram.renumber(late))
    dibs.drain()
    assert (standing(shop.pool), shop.telegram.balance) == ({bob.id: "granted"}, PRICE)
    assert (shop.refund_calls(), told(ann, "your 25 ⭐ back")) == ([charge_id(late)], 1)


def test_a_late_payment_gets_a_slot_that_is_still_free(dibs, shop, ann, time_machine):
    invoice = shop.invoice(ann)
    time_machine.shift(HOLD_SECONDS)
    dibs.drain()
    shop.pay(ann, invoice)
    dibs.drain()
    assert (standing(shop.pool), shop.refund_calls()) == ({ann.id: "granted"}, [])
    assert "Payment received" in ann.messages[-1]["text"]


def test_whoever_pays_a_forwarded_invoice_gets_the_money_back(dibs, shop, ann, bob):
    shop.pay(bob, shop.invoice(ann))
    dibs.drain()
    assert (standing(shop.pool), shop.telegram.balance) == ({ann.id: "held"}, 0)
    assert told(bob, "⭐ back") == 1


def test_terms_and_support_are_the_operators_text_as_typed(dibs, shop, ann):
    assert "no_support_texts" in warnings()
    texts = {"terms": "No <b>returns</b> & {{ x }}.\n\nSee you.", "paysupport": "Write to @a_b."}
    SupportTexts.objects.create(pk=1, **texts)
    assert {name: dibs.say(ann, f"/{name}")[0]["text"] for name in texts} == texts
    assert "no_support_texts" not in warnings()
