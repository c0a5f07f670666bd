"""However long one person goes on, they add only so many rows in a day."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.chat.menu import menu
from bot.models import Message
from pools.claiming import claim_slot
from pools.models import Claim, Event
from tests.pools.rig import make_pool
from tests.questions.rig import asked

LIMIT = 6
LOOPS = {
    "a drop": ({}, "/claim drop", "/cancel drop"),
    "a party": ({"max_party": 2}, "/claim drop 1", "/claim drop 2"),
    "a giveaway": (
        {"is_draw": True, "closes_at": "2037-01-01T00:00Z"},
        "/claim drop",
        "/cancel drop",
    ),
}


@pytest.fixture(autouse=True)
def _low_limit(monkeypatch, audited, clock):
    clock.move_to(timezone.now(), tick=True)
    monkeypatch.setattr("pools.admission.CHANGES_A_DAY", LIMIT)


@pytest.mark.parametrize("loop", LOOPS)
def test_changing_ones_mind_is_refused_until_tomorrow(dibs, ann, bob, clock, loop):
    terms, *texts = LOOPS[loop]
    make_pool(5, **terms), make_pool(1, "other")
    said = [m["text"] for text in texts * LIMIT for m in dibs.say(ann, text)]
    assert any("very often today" in text for text in said[-2:])
    assert Event.objects.filter(actor="holder").count() <= LIMIT + 1
    dibs.say(ann, "/claim other"), dibs.say(bob, texts[0])
    clock.shift(timedelta(days=1, seconds=1))
    dibs.say(ann, texts[loop == "a party"])
    assert Event.objects.filter(actor="holder").count() >= LIMIT + 3


def test_the_api_may_claim_for_someone_who_has_been_refused_for_that(dibs, ann):
    pool = make_pool()
    for text in ["/claim drop", "/cancel drop"] * LIMIT:
        dibs.say(ann, text)
    assert claim_slot(pool, "tg:1", "api:shop").claim.state == Claim.State.GRANTED


def test_an_answer_can_be_changed_only_so_often(dibs, ann):
    make_pool(1, "meetup", questions=[{"text": "Size?"}])
    question = asked(dibs, ann)
    said = [dibs.say(ann, str(number), reply_to=question) for number in range(2 * LIMIT)]
    assert "very often today" in said[-1][0]["text"]
    assert Event.objects.filter(actor="holder").count() == LIMIT


def test_many_changes_of_language_share_one_call_and_end_with_the_last(dibs, ann, clock):
    for language in ["de", "ru"] * 10 + ["es"]:
        dibs.say(ann, f"/language {language}")
    assert Message.objects.filter(kind="menu").count() == 5
    clock.shift(timedelta(minutes=62)), dibs.drain()
    assert ann.menu == menu("es")
