"""A winner who was never told is not blamed in public for failing to collect."""

import pytest
from django.test import Client

from bot.draws.texts import prizes
from bot.models import Contact, Message
from bot.outbox import unknown
from bot.sandbox import Error
from bot.words import rewording
from pools import operating
from pools.draws import running
from pools.draws.proofs import proof_of


def give_up(claim):
    assert unknown.give_up(claim.messages.get(kind="news"), "test")


def mark_as_sent(claim):
    claim.messages.filter(kind="news").update(state=Message.State.UNKNOWN)
    assert unknown.mark_sent(claim.messages.get(kind="news"), "test")


def erase(claim):
    operating.erase(claim.holder, "test")


def after_the_time_to_collect(gift):
    gift.wait(1)
    gift.wait(601)
    return proof_of(gift.pool), Client().get("/draws/gift/").text


@pytest.mark.parametrize(
    "stop",
    [
        give_up,
        None,
        *(pytest.param(each, marks=pytest.mark.long) for each in (mark_as_sent, erase)),
    ],
)
def test_news_that_the_organiser_stopped_is_owned_up_to(gift, stop):
    winner, _ = gift.open(collect_seconds=600).enter(2).seal()
    gift.clock.shift(70)
    running.advance_all()
    ticket = gift.claim(winner).ticket
    if stop:
        stop(gift.claim(winner))
    proof, page = after_the_time_to_collect(gift)
    assert proof["passed_over"][0]["reason"] == "uncollected"
    acts = [(each["act"], each["ticket"]) for each in proof["interventions"]]
    assert acts == ([("news_stopped", ticket)] if stop else [])
    assert (f"Stopped the message to ticket {ticket}," in page) == bool(stop)
    assert stop or "no message had reached them" not in page


def test_so_is_a_winner_whom_another_bot_cannot_write_to(gift):
    gift.open(collect_seconds=600).enter(2).seal()
    Contact.objects.update(bot_id=1)
    gift.wait(70)
    proof, page = after_the_time_to_collect(gift)
    assert proof["passed_over"][0]["untold"] and "no message had reached them" in page


def test_no_wording_can_keep_an_offer_from_its_winner(gift):
    rewording.reword(prizes.WON, "en", None, {"other": "x" * 4096}, "test")
    (winner,) = gift.open(collect_seconds=600).enter(1).draw()
    assert gift.news(winner)[0].startswith("Collect it within")


def test_a_code_whose_news_failed_for_good_is_not_collected(gift):
    (winner,) = gift.open(codes=["K-1"]).enter(1).seal()
    gift.telegram.fail("sendMessage", Error(400, "Bad Request: chat not found"), times=9)
    gift.wait(70)
    assert gift.claim(winner).collected_at is None
    gift.telegram.calls.clear()
