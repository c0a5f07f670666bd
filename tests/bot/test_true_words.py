"""Each message gives the real reason, and nobody misses how a claim of theirs ended."""

import pytest
from django.utils import timezone

from pools import operating
from pools.lifecycle import call_off, change_pool
from pools.models import Claim
from tests.bot.shop import HOLD_SECONDS, charge_id, payment_states, told
from tests.pools.rig import ACTOR, holder

BACK = "\nYou get your 25 ⭐ back."


def lapse_then(change):
    def cause(shop, buyer, clock):
        clock.shift(HOLD_SECONDS)
        shop.dibs.drain()
        change(shop)

    return cause


CAUSES = {
    "reached me after you had cancelled the hold": lambda s, b, _: s.dibs.say(b, "/cancel drop"),
    "after the organiser had released": lambda *_: operating.release(Claim.objects.get(), ACTOR),
    "has barred you": lambda *_: operating.set_banned(holder(1), True, ACTOR),
    "has been called off": lambda shop, *_: call_off(shop.pool, ACTOR),
    "You already had a slot": lambda shop, *_: operating.grant(shop.pool, "tg:1", ACTOR),
    "Gig is paused": lapse_then(lambda shop: change_pool(shop.pool, ACTOR, paused=True)),
    "Gig is not open": lapse_then(lambda s: change_pool(s.pool, ACTOR, closes_at=timezone.now())),
    "no slot is free": lapse_then(lambda shop: change_pool(shop.pool, ACTOR, capacity=0)),
}


@pytest.mark.parametrize("words", CAUSES)
def test_a_refund_says_what_really_happened(dibs, shop, ann, time_machine, words):
    invoice = shop.invoice(ann)
    CAUSES[words](shop, ann, time_machine)
    shop.pay(ann, invoice)
    dibs.drain()
    assert words in ann.messages[-1]["text"]
    assert ann.messages[-1]["text"].endswith(BACK)
    assert payment_states() == ["refunded"]


def test_a_hold_whose_payment_was_lost_is_not_called_unpaid(dibs, shop, ann, time_machine):
    lost = ann.charge(shop.invoice(ann), deliver=False)
    time_machine.shift(HOLD_SECONDS)
    dibs.drain()
    assert "no payment reached me in time. If you did pay" in ann.messages[-1]["text"]
    dibs.post(lost)
    dibs.drain()
    assert "Payment received" in ann.messages[-1]["text"]


def test_a_ban_is_not_called_a_release(dibs, shop, ann):
    shop.invoice(ann)
    operating.set_banned(holder(1), True, ACTOR)
    dibs.drain()
    assert "barred you" in ann.messages[-1]["text"]


def test_whoever_unblocks_learns_once_what_ended_meanwhile(dibs, shop, ann, time_machine):
    invoice = shop.invoice(ann)
    shop.pay(ann, invoice)
    dibs.drain()
    time_machine.shift(5)
    dibs.post(ann.block(deliver=False))
    second = ann.charge(invoice, deliver=False)
    second["message"]["date"] -= 3
    dibs.post(second)
    call_off(shop.pool, ACTOR)
    dibs.drain()
    assert (charge_id(second) in shop.refund_calls(), told(ann, BACK)) == (True, 0)
    for _ in range(2):
        time_machine.shift(5)
        dibs.post(ann.unblock(deliver=False))
        dibs.say(ann, "/start")
        time_machine.shift(5)
        dibs.post(ann.block(deliver=False))
    assert (told(ann, f"called off.{BACK}"), told(ann, f"not needed.{BACK}")) == (1, 1)


def test_so_does_someone_whose_block_was_only_found_by_a_send(dibs, shop, ann, time_machine):
    shop.invoice(ann)
    ann.block(deliver=False)
    time_machine.shift(HOLD_SECONDS)
    dibs.drain()
    ann.unblock(deliver=False)
    dibs.say(ann, "/mine")
    assert told(ann, "has lapsed") == 1


def test_and_a_winner_in_a_channel_who_starts_the_bot_too_late(dibs, shop, ann, time_machine):
    channel = {"message_id": 1, "date": 1, "chat": {"id": -100, "type": "channel"}}
    dibs.press(ann, "claim:drop", channel)
    time_machine.shift(HOLD_SECONDS)
    dibs.drain()
    dibs.say(ann, "/start")
    assert told(ann, "has lapsed") == 1


def test_an_ending_that_a_newer_claim_has_overtaken_is_not_told(dibs, shop, ann, time_machine):
    shop.invoice(ann)
    time_machine.shift(5)
    dibs.post(ann.block(deliver=False))
    time_machine.shift(HOLD_SECONDS)
    dibs.drain()
    operating.grant(shop.pool, "tg:1", ACTOR)
    ann.unblock(deliver=False)
    (card,) = dibs.say(ann, "/mine")
    assert card["text"] == "You got it! A slot in Gig is yours."
