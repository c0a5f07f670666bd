"""Who is told what after the draw."""

import pytest

from bot.models import Message
from bot.sandbox import Error
from pools import operating
from pools.draws import running
from pools.lifecycle import call_off
from pools.models import Event
from tests.draws.chat.conftest import CHANNEL
from tests.support.driver import buttons

WON = "You won! Ticket N takes a prize in Gift."
MOVED_UP = "You won after all! A prize in Gift was passed on to your ticket N."
IN_TIME = "\n\nCollect it within 1 hour, or you lose it."
RESERVE = "Ticket N did not win in Gift. You are reserve number {}, in case a prize is passed on."
LAPSED = "Ticket N won in Gift, but the time to collect the prize ran out."
DECLINED = "Ticket N won in Gift, and you declined the prize."
TAKEN_AWAY = "Ticket N won in Gift, but the organiser took the prize away."


def tap(dibs, person, label):
    message = person.messages[-1]
    return dibs.press(person, buttons(message)[label], message)


def test_the_winner_is_told_once_and_the_others_when_they_ask(gift, dibs):
    winner, *others = gift.open(codes=["K-1"]).enter(12).draw()
    gift.wait(600)
    assert gift.news(winner) == [f"{WON}\n\nYour code: K-1"]
    assert not any(map(gift.news, others))
    assert gift.pop_up(others[0]) == RESERVE.format(1)
    assert gift.pop_up(others[10]) == "Ticket N did not win in Gift."
    dibs.say(others[1], "/mine")
    assert gift.news(others[1]) == [RESERVE.format(2)]


@pytest.mark.parametrize("collect_seconds", [0, 3600])
def test_a_stranger_collects_from_the_post(gift, dibs, collect_seconds):
    (winner,) = (
        gift.open(codes=["K-1"], collect_seconds=collect_seconds).enter(1, started=False).draw()
    )
    assert not gift.claim(winner).collected_at
    dibs.post(winner.see(gift.press(winner), deliver=False).start)
    dibs.drain()
    assert gift.news(winner) == [f"{WON}\n\nYour code: K-1"]
    assert gift.claim(winner).collected_at


@pytest.mark.parametrize(
    ("collect_seconds", "waited", "news"),
    [
        (0, 0, f"{WON}\n\nYour code: K-1"),
        (3600, 0, f"{WON}\n\nCollect it by "),
        (3600, 4000, LAPSED),
    ],
)
@pytest.mark.parametrize("command", ["/start", "/mine"])
def test_a_winner_who_turns_up_later_hears_of_it_once(
    gift, dibs, collect_seconds, waited, news, command
):
    gift.open(codes=["K-1"], collect_seconds=collect_seconds).enter(2, started=False)
    winner, _ = gift.draw()
    gift.wait(waited)
    dibs.say(winner, command)
    gift.wait(2)
    dibs.post(winner.block(deliver=False))
    dibs.post(winner.unblock(deliver=False))
    dibs.drain()
    (told,) = gift.news(winner)
    assert told.startswith(news)


def test_a_loser_who_turns_up_later_is_only_greeted(gift, dibs):
    _, loser = gift.open().enter(2, started=False).draw()
    dibs.say(loser, "/start")
    assert gift.news(loser) == []


def test_a_prize_goes_down_the_reserves_and_each_is_told_why(gift, dibs):
    slow, unwilling, unlucky, last = gift.open(collect_seconds=3600).enter(4).draw()
    gift.wait(3601)
    gift.work()
    assert gift.news(slow) == [WON + IN_TIME, LAPSED]
    assert (gift.pop_up(slow), buttons(slow.messages[-1])) == (LAPSED, {})

    tap(dibs, unwilling, "Decline")
    assert gift.claim(unwilling).state == "offered"
    tap(dibs, unwilling, "Yes, give it up")
    gift.work()
    question = "Give up your prize in Gift? This cannot be undone."
    assert gift.news(unwilling) == [MOVED_UP + IN_TIME, question, DECLINED]
    assert gift.pop_up(last) == RESERVE.format(1)

    tap(dibs, unlucky, "Collect my prize")
    operating.release(gift.claim(unlucky), "test")
    gift.work()
    assert gift.news(unlucky) == [MOVED_UP + IN_TIME, "A prize in Gift is yours.", TAKEN_AWAY]

    call_off(gift.pool, "test")
    gift.work()
    assert gift.news(last) == [MOVED_UP + IN_TIME, "Gift has been called off."]


def test_someone_who_left_is_passed_over_and_an_error_only_waits(gift, telegram):
    leaver, next_one = gift.open(required_chat=str(CHANNEL)).enter(2).seal()
    leaver.leave(CHANNEL, deliver=False)
    telegram.fail_randomly("getChatMember", Error(500), 1)
    gift.wait(120)
    assert "still being drawn" in gift.pop_up(leaver)
    assert "The draw is delayed" in gift.post["text"]
    telegram.clear_faults()
    gift.wait(60)
    assert (gift.news(leaver), gift.news(next_one)) == ([], [WON])
    passed_over = "Ticket N was passed over in Gift: you were not in every required chat."
    assert gift.pop_up(leaver) == passed_over


def test_an_answer_that_waits_in_the_queue_goes_only_while_it_is_true(gift, dibs):
    order = gift.open().enter(2).seal()
    for person in order:
        dibs.post(person.say("/mine", deliver=False))
    gift.clock.shift(70)
    running.advance_all()
    dibs.drain()
    winner, loser = order
    assert gift.news(winner) == [WON]
    assert "still being drawn" in gift.news(loser)[0]
    assert Message.objects.filter(state="cancelled", chat_id=winner.id).count() == 1


STEPS = {
    "draw": lambda gift, person: gift.wait(70),
    "collect": lambda gift, person: gift.dibs.say(person, "/claim gift"),
    "lapse": lambda gift, person: gift.wait(4000),
    "decline": lambda gift, person: gift.dibs.say(person, "/cancel gift"),
    "take_away": lambda gift, person: operating.release(gift.claim(person), "test"),
    "first_declines": lambda gift, person: gift.dibs.say(gift.first, "/cancel gift"),
}
HAS_PRIZE = "You won! See our private chat for your prize."


@pytest.mark.parametrize(
    ("place", "steps"),
    [
        (0, {"draw": HAS_PRIZE, "collect": HAS_PRIZE, "take_away": TAKEN_AWAY}),
        (0, {"draw": HAS_PRIZE, "lapse": LAPSED}),
        (1, {"draw": RESERVE.format(1), "first_declines": HAS_PRIZE, "decline": DECLINED}),
    ],
)
def test_every_earlier_button_in_every_later_state(gift, dibs, place, steps):
    def look(person):
        dibs.say(person, "/mine")
        claim = gift.claim(person)
        if claim.state in claim.TAKING:
            dibs.press(person, f"cancel:{claim.pk}:{claim.state}")
        return {data for message in person.messages for data in buttons(message).values()}

    gift.open(collect_seconds=3600).enter(2)
    cards = {person.id: look(person) for person in gift.people}
    order = gift.seal()
    gift.first, person = order[0], order[place]
    earlier = cards[person.id]
    for step, where_it_stands in steps.items():
        STEPS[step](gift, person)
        gift.work()
        before = (gift.claim(person).state, Event.objects.count())
        for data in earlier:
            answer = dibs.press(person, data, person.messages[1])["text"]
            assert gift.plain(person, answer) == where_it_stands, data
        assert (gift.claim(person).state, Event.objects.count()) == before
        earlier |= look(person)
    assert len(earlier) >= 5
