"""Whoever comes back after blocking the bot learns, once, what came to them meanwhile."""

import time

import pytest

from bot.models import Message
from bot.outbox import unknown
from bot.sandbox import Cut
from pools import operating
from pools.models import Claim
from tests.bot.shop import told
from tests.pools.rig import ACTOR, make_pool


@pytest.fixture
def come_back(dibs, ann, time_machine):
    """Blocks the bot, lets something happen, and returns what unblocking it brings."""
    time_machine.move_to(time.time())

    def after(happening):
        before = len(ann.messages)
        time_machine.shift(5)
        dibs.post(ann.block(deliver=False))
        happening()
        dibs.drain()
        time_machine.shift(5)
        dibs.post(ann.unblock(deliver=False))
        dibs.drain()
        return ann.messages[before:]

    return after


@pytest.mark.both
@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({}, "came free, and it is yours"),
        ({"offer_seconds": 600}, "Accept it by"),
        ({"price_stars": 5}, "held for you until"),
    ],
)
def test_a_slot_that_came_free(dibs, ann, bob, come_back, terms, words):
    make_pool(waitlist=True, **terms)
    dibs.say(bob, "/claim drop")
    dibs.say(ann, "/claim drop")
    (news,) = come_back(lambda: dibs.say(bob, "/cancel drop"))
    assert words in (news.get("text") or news["invoice"]["description"])
    assert come_back(lambda: None) == []


def test_a_code_whose_message_the_block_cancelled(dibs, ann, come_back):
    make_pool(codes=["KEY-1"])
    dibs.post(ann.say("/claim drop", deliver=False))
    (news,) = come_back(lambda: None)
    assert "KEY-1" in news["text"]


def test_only_the_newest_code_which_is_then_collected(dibs, ann, come_back):
    pool = make_pool(codes=["KEY-1", "KEY-2", "KEY-3"])

    def grant_and_replace():
        operating.grant(pool, "tg:1", ACTOR)
        for _ in range(2):
            operating.replace_code(Claim.objects.get(), ACTOR)

    (news,) = come_back(grant_and_replace)
    assert "KEY-3" in news["text"]
    assert Claim.objects.get().collected_at


def test_a_winner_who_follows_the_link_from_a_channel_gets_one_card(dibs, ann, come_back):
    make_pool(codes=["KEY-1"])
    channel = {"message_id": 1, "date": 1, "chat": {"id": -100, "type": "channel"}}
    assert come_back(lambda: dibs.press(ann, "claim:drop", channel)) == []
    (card,) = dibs.say(ann, "/start drop")
    assert "KEY-1" in card["text"]


def test_news_that_may_have_arrived_is_not_repeated_once_given_up(dibs, ann, come_back):
    make_pool()
    dibs.say(ann, "/claim drop")
    dibs.telegram.fail("sendMessage", Cut(accepted=True))
    operating.release(Claim.objects.get(), ACTOR)
    dibs.drain()
    assert unknown.give_up(Message.objects.get(state="unknown"), ACTOR)
    come_back(lambda: None)
    assert told(ann, "has released") == 1


@pytest.mark.both
def test_news_of_a_refund_that_an_older_dibs_sent_is_not_repeated(dibs, shop, ann, come_back):
    invoice = shop.invoice(ann)
    for _ in range(2):
        shop.pay(ann, invoice)
    dibs.drain()
    Message.objects.filter(kind="news").update(payment=None)
    assert told(ann, "not needed") == 1
    assert come_back(lambda: None) == []
