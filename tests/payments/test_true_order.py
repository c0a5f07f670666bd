"""A buyer is told what happened in the order in which it happened, and at the price that holds."""

import pytest

from bot.payments.reconciliation import reconcile
from pools import operating
from pools.lifecycle import change_pool
from pools.models import Claim
from tests.bot.shop import payment_states
from tests.pools.rig import ACTOR

ENDINGS = {
    "before you cancelled": lambda dibs, ann: dibs.say(ann, "/cancel drop"),
    "before the organiser released": lambda *_: operating.release(Claim.objects.get(), ACTOR),
}


@pytest.mark.parametrize("words", ENDINGS)
def test_a_lost_payment_is_not_said_to_have_come_late(dibs, shop, ann, time_machine, words):
    ann.charge(shop.invoice(ann), deliver=False)
    time_machine.shift(30)
    ENDINGS[words](dibs, ann)
    reconcile()
    dibs.drain()
    assert ann.messages[-1]["text"].startswith(f"You had paid for Gig {words}")
    assert payment_states() == ["refunded"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"price_stars": 40}, "you now pay 40 ⭐"),
        ({"price_stars": 0}, "you pay nothing"),
        ({"price_stars": 0, "price": "9.00 EUR", "pay_at_door": True}, "now costs 9.00 EUR"),
    ],
)
def test_word_of_a_new_price_comes_before_what_an_offer_leads_to(
    dibs, shop, ann, bob, change, words
):
    change_pool(shop.pool, ACTOR, waitlist=True, offer_seconds=600)
    shop.invoice(ann), dibs.say(bob, "/claim drop"), dibs.say(ann, "/cancel drop")
    assert "25 ⭐" in bob.messages[-1]["text"]
    told_ann = len(ann.messages)
    change_pool(shop.pool, ACTOR, **change)
    word, following = dibs.say(bob, "/claim drop")
    assert words in word["text"]
    assert following.get("invoice", {}).get("total_amount", 0) == change["price_stars"]
    assert len(ann.messages) == told_ann
