"""A would-be winner of whom Telegram cannot say whether they are in the required chat."""

from types import SimpleNamespace

import pytest
from django.test import Client

from pools.draws import verifying
from pools.draws.models import Draw
from pools.draws.proofs import proof_of
from tests.draws.chat.conftest import CHANNEL, advice
from tests.support.driver import buttons

RULE = "A winner whose membership Telegram cannot confirm has 1 day to open the bot."


@pytest.fixture
def waiting(gift):
    def draw(*, started=False, sealed_before_the_rule=False):
        gift.open(capacity=2, required_chat=str(CHANNEL)).enter(3, started=started)
        assert RULE in gift.post["text"].replace("\xa0", " ")
        unseen, winner, reserve = gift.seal()
        assert proof_of(gift.pool)["confirm_seconds"] == 86400
        if sealed_before_the_rule:
            Draw.objects.update(confirm_seconds=0)
        unseen.become_unresolvable()
        for seconds in (70, 1, 1, 40):
            gift.wait(seconds)
        tickets = [gift.claim(each).ticket for each in (unseen, winner, reserve)]
        return SimpleNamespace(unseen=unseen, winner=winner, tickets=tickets)

    yield draw
    # These refusals are what the tests are about.
    calls = gift.telegram.calls
    kept = [call for call in calls if "PARTICIPANT_ID_INVALID" not in str(call.refusal)]
    calls.clear()
    for call in kept:
        calls.append(call)


def test_the_other_winner_is_shown_and_the_draw_ends_after_a_day(gift, waiting, settings):
    scene = waiting()
    first, second, third = scene.tickets
    assert f"Winning tickets\n{second}\nTicket {first}: open the bot by " in gift.post["text"]
    assert f"holder of ticket {first} is in" in Client().get("/draws/gift/").text
    (key,) = (key for key in advice() if key.startswith(("draw", "gate")))
    assert "Nothing is wrong with the required chats" in advice()[key]
    gift.wait(86400 - 60)
    assert proof_of(gift.pool)["stage"] == "awarding"
    gift.wait(60)
    proof = proof_of(gift.pool)
    assert (proof["stage"], proof["winners"]) == ("drawn", [second, third])
    assert proof["passed_over"] == [{"ticket": first, "reason": "unconfirmed", "untold": True}]
    assert proof["interventions"] == []
    assert "the time to open the bot ran out" in gift.pop_up(scene.unseen)
    with pytest.raises(verifying.Unsound, match="states no such rule"):
        verifying.check(verifying.parse(proof | {"confirm_seconds": 0}), settings.DIBS_BEACON_KEY)


def test_the_posts_button_leads_them_to_the_bot_and_they_win(gift, waiting, dibs):
    scene = waiting()
    assert gift.press(scene.unseen)["url"].endswith("?start=gift")
    gift.wait(60)
    assert gift.claim(scene.unseen).state == "entered"
    (reply,) = dibs.say(scene.unseen, "/start gift")
    assert reply["text"].startswith("Thank you.")
    gift.wait(60)
    proof = proof_of(gift.pool)
    assert (proof["winners"], proof["unchecked"]) == (scene.tickets[:2], scene.tickets[:1])
    assert gift.news(scene.unseen)[-1].startswith("You won!")
    assert "membership not confirmed" in Client().get("/draws/gift/").text


@pytest.mark.long
@pytest.mark.parametrize("started", [True, False])
def test_one_who_can_be_written_to_is_asked_once(gift, waiting, dibs, started):
    scene = waiting(started=started)
    dibs.say(scene.unseen, "/start")
    gift.wait(60)
    (request,) = (each for each in scene.unseen.messages if "next to win" in each["text"])
    dibs.press(scene.unseen, buttons(request)["I am here"], request)
    gift.wait(60)
    assert gift.claim(scene.unseen).state == "granted"


@pytest.mark.long
def test_a_draw_that_was_sealed_before_the_rule_says_so(gift, waiting):
    waiting(sealed_before_the_rule=True)
    assert [each["act"] for each in proof_of(gift.pool)["interventions"]] == ["rule_added"]
    gift.wait(86400)
    assert proof_of(gift.pool)["stage"] == "drawn"


def test_a_chat_that_cannot_be_checked_passes_nobody_over(gift, monkeypatch):
    gift.open(required_chat=str(CHANNEL)).enter(2).seal()
    monkeypatch.setattr("bot.gateway.still_members", lambda pool, holders: [None] * len(holders))
    for seconds in (70, 1, 1, 1, 3 * 86400):
        gift.wait(seconds)
    proof = proof_of(gift.pool)
    assert (proof["stage"], proof["passed_over"]) == ("awarding", [])
