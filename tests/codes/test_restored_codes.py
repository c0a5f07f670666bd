"""After a restore, any code may have been shown or given out since the backup."""

import pytest

from bot.models import Message
from bot.outbox import pacing
from pools.actions import calling_off
from pools.audit import audit
from pools.errors import Refused
from pools.models import Claim, Code, Payment
from pools.operating import grant, release
from pools.stock import add_codes, withdraw_unused
from tests.config.test_afterrestore import afterrestore, buy, forgotten, resume
from tests.pools.rig import ACTOR, ask, claims_of, make_pool, standing


def test_an_open_offer_takes_no_doubtful_code_and_keeps_its_turn(dibs):
    pool = make_pool(codes=["OLD"], waitlist=True, offer_seconds=60)
    release(claims_of(pool, 1, 2, 3)[0], ACTOR)
    afterrestore()
    assert ask(pool, 2).claim.state == "waiting"
    with pytest.raises(Refused, match="given out since the backup"):
        grant(pool, "tg:4", ACTOR)
    assert withdraw_unused(pool, ACTOR) == 1
    add_codes(pool, ["NEW"], ACTOR)
    resume()
    assert standing(pool) == {2: "offered", 3: "waiting"}
    assert (ask(pool, 2).claim.code.value, audit()) == ("NEW", [])


@pytest.mark.parametrize("waitlist", [False, True])
def test_an_open_hold_buys_no_doubtful_code(dibs, telegram, waitlist):
    pool = make_pool(codes=["A", "B"], price_stars=5, waitlist=waitlist)
    (invoice,) = dibs.say(ann := telegram.person(1), "/claim drop")
    afterrestore()
    assert dibs.post(ann.checkout(invoice, deliver=False))["ok"] is False
    dibs.post(ann.charge(invoice, deliver=False))
    assert Payment.objects.get().state == "refund_owed"
    assert not Code.objects.exclude(state="stock").exists()
    resume()
    assert (grant(pool, "tg:2", ACTOR).code.value, audit()) == ("A", [])


def test_a_recovered_sale_with_a_code_is_named(dibs, telegram):
    make_pool(codes=["A"], price_stars=5)
    with forgotten():
        buy(dibs, telegram.person(1), "drop")
    report = afterrestore()
    assert f"their buyers were sent: {Claim.objects.get().pk}." in report


def test_an_uncollected_code_may_have_been_collected_since(dibs):
    claim = ask(make_pool(codes=["A"]), 1).claim
    afterrestore()
    release(claim, ACTOR)
    assert Code.objects.get().state == "retired"


def test_a_call_off_that_the_backup_caught_half_way_tells_nobody_again(dibs, telegram):
    pool = make_pool()
    dibs.say(ann := telegram.person(1), "/claim drop")
    calling_off.start(pool, ACTOR)
    with forgotten():
        dibs.drain()
    received = len(ann.messages)
    assert "Paused pools: none." in afterrestore()
    assert (standing(pool), Message.objects.latest("pk").state) == ({}, "unknown")
    pacing.resume_sending()
    dibs.drain()
    assert len(ann.messages) == received
