"""A lineup as people meet it in the bot."""

from datetime import timedelta

import pytest
from django.utils import timezone

from pools.lifecycle import change_pool, create_pool, find_pool
from pools.lineups.changing import create_lineup
from pools.models import Claim, Pool
from tests.lineups.rig import ACTOR, has, lineup_of
from tests.support.driver import buttons

pytestmark = pytest.mark.usefixtures("audited")


def tap(dibs, person, message, label):
    """The press's answer, and the messages that follow it."""
    before = len(person.messages)
    answer = dibs.press(person, buttons(message)[label], message)
    return answer.get("text", ""), person.messages[before:]


def test_one_link_and_one_entry_lead_to_the_options(dibs, ann):
    lineup_of("all", "ab", {"capacity": 5}, title="Keys <3", capacity=2)
    change_pool(find_pool("b"), ACTOR, price_stars=7)
    (listing,) = dibs.say(ann, "/pools")
    assert (listing["text"], list(buttons(listing))) == ("Keys <3\n2 options", ["Keys <3"])
    (card,) = dibs.say(ann, "/start all--poster")
    assert "You can have 1 of these." in card["text"]
    assert "2 of 5 left" in card["text"] and "7 ⭐" in card["text"]
    tap(dibs, ann, card, "a")
    assert Claim.objects.get().source == "poster"
    assert "You have: a" in tap(dibs, ann, listing, "Keys <3")[1][0]["text"]


def test_many_options_come_a_page_at_a_time(dibs, ann):
    lineup_of("all", "abcdefghij", listed=False)
    (card,) = dibs.say(ann, "/claim all")
    _, (second,) = tap(dibs, ann, card, "More")
    assert [list(buttons(card)), list(buttons(second))] == [
        [*"abcdefgh", "More"],
        [*"ij", "Previous"],
    ]
    forged = dibs.press(ann, buttons(card)["More"], dibs.say(ann, "/help")[0])
    assert "out of date" in forged["text"]


def test_people_pick_a_day_and_then_a_time(dibs, ann, time_machine):
    time_machine.move_to("2027-03-01T12:00Z")
    for n in range(10):
        start = timezone.now() + timedelta(days=1 + n // 5, hours=8 + n % 5)
        create_pool(f"lesson{n}", ACTOR, capacity=1, starts_at=start)
    create_lineup("lessons", ACTOR, Pool.objects.all())
    (card,) = dibs.say(ann, "/start lessons")
    assert list(buttons(card)) == ["Tue, 2 Mar", "Wed, 3 Mar"]
    _, (day,) = tap(dibs, ann, card, "Wed, 3 Mar")
    assert list(buttons(day)) == [*(f"lesson{n}" for n in range(5, 10)), "Other days"]


def test_a_switch_is_asked_first_and_made_once(dibs, ann):
    lineup_of("all", "ab")
    dibs.say(ann, "/claim a")
    (question,) = dibs.say(ann, "/claim b")
    assert question["text"] == "You already have a, and that is the limit. Switch to b?"
    assert has(1) == {"a": "granted"}
    _, news = tap(dibs, ann, question, "Switch from a")
    assert [each["text"] for each in news] == [
        "You have switched, so a is no longer yours.",
        "You got it! A slot in b is yours.",
    ]
    assert (tap(dibs, ann, question, "Switch from a")[1], has(1)) == ([], {"b": "granted"})


def test_a_switch_that_comes_too_late_keeps_the_old_slot(dibs, ann, bob):
    lineup_of("all", "ab", {"waitlist": True})
    dibs.say(ann, "/claim a")
    (question,) = dibs.say(ann, "/claim b")
    dibs.say(bob, "/claim b")
    answer, _ = tap(dibs, ann, question, "Switch from a")
    assert (answer, has(1)) == (
        "b has no room for you, so you keep what you have.",
        {"a": "granted"},
    )


def test_a_refusal_to_switch_gives_its_reason(dibs, ann):
    create_lineup("keys", ACTOR, [create_pool(name, ACTOR, [f"K-{name}"]) for name in "ab"])
    dibs.say(ann, "/claim a")
    (reply,) = dibs.say(ann, "/claim b")
    assert reply["text"].endswith("You cannot switch, because its code has been shown.")


def test_whoever_waits_at_the_limit_is_offered_the_switch(dibs, ann, bob):
    lineup_of("all", "ab", {"waitlist": True})
    dibs.say(ann, "/claim a"), dibs.say(bob, "/claim b")
    assert "You keep a meanwhile" in dibs.say(ann, "/claim b")[0]["text"]
    dibs.say(bob, "/cancel b")
    offer = ann.messages[-1]
    assert "so this would be a switch" in offer["text"]
    _, (question,) = tap(dibs, ann, offer, "Accept")
    tap(dibs, ann, question, "Switch from a")
    assert has(1) == {"b": "granted"}


def test_people_are_warned_before_they_lose_what_needs_their_slot_and_told_after(dibs, ann):
    lineup_of("workshops", "x", needs=create_pool("ticket", ACTOR, capacity=1))
    (refusal,) = dibs.say(ann, "/claim x")
    assert refusal["text"] == "For x you first need a slot in ticket."
    tap(dibs, ann, refusal, "Get ticket"), dibs.say(ann, "/claim x")
    (question,) = dibs.say(ann, "/cancel ticket")
    assert "Without ticket you also lose: x." in question["text"] and len(has(1)) == 2
    _, news = tap(dibs, ann, question, next(iter(buttons(question))))
    assert "slot that x needs" in news[-1]["text"] and has(1) == {}
