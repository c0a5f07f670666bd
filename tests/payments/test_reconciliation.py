import pytest
from django.core.management import CommandError, call_command

from bot.payments import reconciliation
from bot.payments.reconciliation import Report, reconcile
from bot.sandbox import Error
from bot.telegram.client import fetch
from config.deployment import background
from pools.lifecycle import change_pool
from pools.models import Payment
from tests.bot.shop import HOLD_SECONDS, PRICE, charge_id, payment_states, told, warnings
from tests.pools.rig import ACTOR, counts, standing


def test_a_lost_payment_is_found_once_and_its_update_then_changes_nothing(dibs, shop, ann):
    lost = ann.charge(shop.invoice(ann), deliver=False)
    assert [reconcile(), reconcile()] == [Report(read=1, payments_found=1), Report(read=1)]
    dibs.post(lost)
    dibs.drain()
    assert (standing(shop.pool), payment_states()) == ({ann.id: "granted"}, ["kept"])
    assert told(ann, "Payment received") == 1


def test_the_background_work_finds_a_lost_payment_by_itself(shop, ann):
    ann.charge(shop.invoice(ann), deliver=False)
    background.do_chores()
    assert standing(shop.pool) == {ann.id: "granted"}


def test_a_lost_payment_found_too_late_is_refunded(dibs, shop, ann, bob, time_machine):
    ann.charge(shop.invoice(ann), deliver=False)
    time_machine.shift(HOLD_SECONDS)
    shop.pay(bob, shop.invoice(bob))
    reconcile()
    dibs.drain()
    assert reconcile() == Report(read=3)
    assert (standing(shop.pool), shop.telegram.balance) == ({bob.id: "granted"}, PRICE)
    assert told(ann, f"no slot is free for you.\nYou get your {PRICE} ⭐ back") == 1


@pytest.mark.parametrize("payment_arrived", [True, False])
def test_a_lost_refund_frees_the_slot(dibs, shop, ann, payment_arrived):
    payment = ann.charge(shop.invoice(ann), deliver=False)
    if payment_arrived:
        dibs.post(payment)
        dibs.drain()
    shop.telegram.refund(charge_id(payment), deliver=False)
    assert reconcile() == Report(read=2, refunds_found=1)
    dibs.drain()
    assert (payment_states(), counts(shop.pool), shop.refund_calls()) == (["refunded"], (1, 1), [])
    assert told(ann, "Payment received") == payment_arrived


@pytest.mark.parametrize("update_arrived", [True, False])
def test_a_foreign_charge_is_reported_and_never_refunded(dibs, shop, ann, update_arrived, capsys):
    dibs.say(ann, "/start")
    terms = {"title": "Hat", "description": "A hat", "payload": "hat:1", "currency": "XTR"}
    invoice = fetch("sendInvoice", chat_id=ann.id, prices=[{"label": "Hat", "amount": 9}], **terms)
    foreign = ann.charge(invoice, deliver=False)
    if update_arrived:
        dibs.post(foreign)
    call_command("reconcilepayments")
    dibs.drain()
    assert f"left alone: {charge_id(foreign)}" in capsys.readouterr().out
    assert (payment_states(), shop.refund_calls(), standing(shop.pool)) == (["foreign"], [], {})
    assert "foreign_charges" in warnings()


@pytest.mark.parametrize("per_mille", [200, 333, 999])
def test_a_commission_does_not_make_a_good_payment_a_wrong_one(dibs, shop, ann, per_mille):
    payment = ann.charge(shop.invoice(ann), commission_per_mille=per_mille, deliver=False)
    assert shop.telegram.transactions[0]["amount"] < PRICE
    assert reconcile() == Report(read=1, payments_found=1)
    dibs.drain()
    assert (standing(shop.pool), shop.refund_calls()) == ({ann.id: "granted"}, [])
    assert list(Payment.objects.values_list("state", "amount")) == [("kept", PRICE)]

    shop.telegram.refund(charge_id(payment), deliver=False)
    assert reconcile() == Report(read=2, refunds_found=1)
    assert list(Payment.objects.values_list("state", "amount")) == [("refunded", PRICE)]
    assert counts(shop.pool) == (1, 1)


@pytest.mark.parametrize("per_mille", [0, 333, 999])
@pytest.mark.parametrize("state", ["foreign", "refunded"])
def test_without_its_invoice_a_charge_still_has_what_the_person_paid(shop, ann, state, per_mille):
    payment = ann.charge(shop.invoice(ann), commission_per_mille=per_mille, deliver=False)
    if state == "refunded":
        shop.telegram.refund(charge_id(payment), deliver=False)
        del shop.telegram.transactions[0]
    (entry,) = shop.telegram.transactions
    del (entry.get("source") or entry["receiver"])["invoice_payload"]
    reconcile()
    assert list(Payment.objects.values_list("state", "amount")) == [(state, PRICE)]


def test_what_is_not_a_purchase_is_passed_over(shop):
    user = {"id": 1, "is_bot": False, "first_name": "Ann"}
    partners = [
        {"receiver": {"type": "fragment"}},
        {"receiver": {"type": "telegram_api", "request_count": 10}},
        {"source": {"type": "user", "transaction_type": "paid_media_payment", "user": user}},
    ]
    shop.telegram.transactions += [{"id": "x", "amount": 1, "date": 1, **each} for each in partners]
    assert (reconcile(), payment_states()) == (Report(read=3), [])


def test_every_page_is_read_and_a_failed_run_skips_nothing(shop, telegram, monkeypatch):
    monkeypatch.setattr(reconciliation, "PAGE", 3)
    monkeypatch.setattr(reconciliation, "OVERLAP", 1)
    change_pool(shop.pool, ACTOR, capacity=9)

    def lose_payments(ids):
        for buyer in map(telegram.person, ids):
            buyer.charge(shop.invoice(buyer), deliver=False)

    lose_payments(range(1, 6))
    assert reconcile(from_start=False) == Report(read=5, payments_found=5)
    lose_payments(range(6, 10))
    telegram.fail("getStarTransactions", Error(500), after=1)
    with pytest.raises(CommandError, match="Internal Server Error"):
        call_command("reconcilepayments")
    assert reconcile(from_start=False) == Report(read=7, payments_found=4)
    assert payment_states() == ["kept"] * 9
