from itertools import permutations

import pytest

from bot import retention
from bot.models import Message
from bot.outbox.unknown import give_up
from bot.payments.sending import retry_refused_refunds
from bot.sandbox import Cut, Error
from pools.lifecycle import call_off, change_pool
from pools.models import Claim, Event
from pools.operating import erase, release
from tests.bot.shop import PRICE, charge_id, payment_states, told, warnings
from tests.pools.rig import ACTOR, counts, holder, standing
from tests.support.driver import buttons


@pytest.fixture
def paid(dibs, shop, ann):
    """The update by which Ann paid for her slot."""
    update = shop.pay(ann, shop.invoice(ann))
    dibs.drain()
    return update


@pytest.fixture
def owed(paid):
    """The queued refund of Ann's slot, which an operator has released."""
    release(Claim.objects.get(), ACTOR)
    return Message.objects.get(kind="refund")


def test_a_buyer_may_cancel_only_if_the_pool_allows_it(dibs, shop, ann, paid):
    assert buttons(ann.messages[-1]) == {}
    assert "/paysupport" in dibs.say(ann, "/cancel drop")[0]["text"]
    change_pool(shop.pool, ACTOR, buyer_may_cancel=True)
    cancel = buttons(dibs.say(ann, "/mine")[0])["Cancel and refund"]
    dibs.press(ann, cancel)
    assert "and get your 25 ⭐ back?" in ann.messages[-1]["text"]
    confirm = buttons(ann.messages[-1])["Yes, give it up"]
    for _ in range(2):
        dibs.press(ann, confirm)
    assert (shop.refund_calls(), told(ann, "⭐ back.")) == ([charge_id(paid)], 1)
    assert (payment_states(), counts(shop.pool)) == (["refunded"], (1, 1))


def test_calling_a_pool_off_refunds_every_buyer(dibs, shop, ann, bob, paid):
    change_pool(shop.pool, ACTOR, capacity=2)
    shop.pay(bob, shop.invoice(bob))
    call_off(shop.pool, ACTOR)
    dibs.drain()
    assert (payment_states(), shop.telegram.balance) == (["refunded"] * 2, 0)
    assert [told(each, "called off") for each in (ann, bob)] == [1, 1]


@pytest.mark.parametrize("steps", [*permutations(["payment", "refund", "release"])], ids="-".join)
def test_a_refund_made_elsewhere_frees_the_slot_once_in_any_order(dibs, shop, ann, steps):
    payment = ann.charge(shop.invoice(ann), deliver=False)
    updates = {"payment": payment, "refund": shop.telegram.refund(charge_id(payment), False)}
    for step in steps * 2:
        if step == "release":
            release(Claim.objects.get(), ACTOR)
        else:
            dibs.post(shop.telegram.renumber(updates[step]))
        dibs.drain()
    assert (payment_states(), counts(shop.pool)) == (["refunded"], (1, 1))
    assert Event.objects.filter(kind__in=["released", "refunded"]).count() == 2
    assert set(Message.objects.values_list("state", flat=True)) == {"sent"}


@pytest.mark.parametrize("update_first", [True, False])
def test_news_of_our_own_refund_spares_a_newer_slot(dibs, shop, ann, paid, owed, update_first):
    news = shop.telegram.refund(charge_id(paid), deliver=False)
    if update_first:
        dibs.post(news)
    dibs.drain()
    shop.pay(ann, shop.invoice(ann))
    dibs.post(shop.telegram.renumber(news))
    assert (payment_states(), standing(shop.pool)) == (["refunded", "kept"], {ann.id: "granted"})
    assert Event.objects.filter(kind="refunded").count() == 1


@pytest.mark.parametrize("fault", [Cut(accepted=True), Cut(accepted=False), Error(500)], ids=str)
def test_a_refund_of_unknown_outcome_is_tried_until_settled(dibs, shop, owed, fault, time_machine):
    shop.telegram.fail("refundStarPayment", fault)
    dibs.drain()
    time_machine.shift(60)
    dibs.drain()
    assert (payment_states(), len(shop.refund_calls())) == (["refunded"], 2)
    assert shop.telegram.balance == 0


@pytest.mark.parametrize(
    "refusal", [Error(400, "Bad Request: BALANCE_TOO_LOW"), Error(403)], ids=str
)
def test_a_refused_refund_stays_owed_with_a_warning(dibs, shop, owed, refusal, time_machine):
    shop.telegram.fail("refundStarPayment", refusal)
    dibs.drain()
    time_machine.shift(365 * 24 * 3600)
    retention.prune()
    assert (payment_states(), shop.telegram.balance) == (["refund_owed"], PRICE)
    assert "refunds_refused" in warnings()
    retry_refused_refunds()
    dibs.drain()
    assert (payment_states(), shop.telegram.balance) == (["refunded"], 0)
    assert not {"refunds_refused", "refunds_overdue"} & warnings()


def test_blocking_erasure_and_giving_up_never_cancel_a_refund(dibs, shop, ann, owed, time_machine):
    time_machine.shift(5)
    dibs.post(ann.block(deliver=False))
    erase(holder(ann.id), ACTOR)
    assert not give_up(owed, ACTOR)
    dibs.drain()
    assert (payment_states(), shop.telegram.balance) == (["refunded"], 0)


def test_a_charge_counts_once_long_after_its_update_was_pruned(dibs, shop, paid, time_machine):
    time_machine.shift(365 * 24 * 3600)
    assert any(retention.prune().values())
    dibs.post(paid)
    dibs.drain()
    assert (payment_states(), shop.refund_calls()) == (["kept"], [])
