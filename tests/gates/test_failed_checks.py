"""A check that fails for one person, and a username that leads to no chat."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.gates import findings, membership, watching
from bot.gates.membership import check_members
from bot.gates.models import Gate, KeptClaim
from bot.posts.publishing import announce
from bot.sandbox import Error
from pools.lifecycle import change_pool, create_pool
from pools.models import Claim
from tests.support.driver import buttons

CLUB = -1001234


@pytest.fixture
def pool(dibs, monkeypatch):
    monkeypatch.setattr(findings, "WRITE_SECONDS", 0)
    monkeypatch.setattr(membership, "NAME_SECONDS", 0.5)
    dibs.telegram.add_chat(CLUB, "supergroup", title="The Club", username="theclub")
    pool = create_pool("keys", "test", capacity=1, required_chat=str(CLUB))
    watching.refresh_gates()
    return pool


def member(dibs, user_id, *, unseen=False):
    person = dibs.telegram.person(user_id)
    person.join(CLUB, deliver=False)
    if unseen:
        person.become_unresolvable()
    return person


def posted(dibs, pool):
    announce(pool, CLUB, "test")
    dibs.drain()
    return dibs.telegram.messages(CLUB)[-1]


def test_someone_whom_telegram_cannot_find_is_led_to_the_bot_and_troubles_nobody(dibs, pool):
    post, ann = posted(dibs, pool), member(dibs, 7, unseen=True)
    for _ in range(Gate.MANY_FAILURES):
        assert dibs.press(ann, "claim:keys", post)["url"].endswith("?start=keys")
    (reply,) = dibs.say(ann, "/start keys")
    assert "does not find you in @theclub" in reply["text"]
    assert list(buttons(reply)) == ["Join", "Try again"]
    assert (Gate.objects.get().failures, KeptClaim.objects.count()) == (0, 0)
    dibs.press(member(dibs, 8), "claim:keys", post)
    assert Claim.objects.get().holder.key == "tg:8"


def test_such_an_entrant_gets_a_ticket_and_is_led_to_the_bot(dibs, pool):
    pool = change_pool(pool, "test", is_draw=True, closes_at=timezone.now() + timedelta(days=1))
    answer = dibs.press(member(dibs, 7, unseen=True), "claim:keys", posted(dibs, pool))
    assert answer["url"].endswith("?start=keys")
    assert Claim.objects.get().ticket == 1


@pytest.mark.parametrize("status", ["administrator", "member", "kicked"])
def test_a_failure_is_the_persons_only_while_the_bot_is_an_admin(dibs, pool, status):
    member(dibs, 7, unseen=True)
    dibs.telegram.set_bot_status(CLUB, status, deliver=False)
    # Telegram has never heard of user 9.
    found = check_members(pool, [7, 9]).values()
    is_admin = status == "administrator"
    assert [(each.member, each.is_unseen) for each in found] == [(None, is_admin)] * 2
    assert Gate.objects.get().failures == (0 if is_admin else 2)


@pytest.mark.parametrize(
    ("fault", "times", "is_unseen"),
    [(Error(500), 1, True), (Error(500), 2, False), (Error(429, retry_after=5), 1, False)],
    ids=["for one person", "an outage", "a flood"],
)
def test_a_draw_learns_whether_any_other_error_is_the_persons(dibs, pool, fault, times, is_unseen):
    member(dibs, 7)
    dibs.telegram.fail("getChatMember", fault, times=times)
    assert check_members(pool, [7])[7].is_unseen is is_unseen


def test_the_words_allow_for_a_request_to_join_that_waits(dibs, pool):
    ann = dibs.telegram.person(7)
    ann.ask_to_join(CLUB)
    assert "If you have asked to join, wait" in dibs.press(ann, "claim:keys")["text"]


def test_a_misspelt_chat_is_looked_up_a_few_times_a_day_and_not_after_the_close(dibs, time_machine):
    def look_ups_in(hours):
        before = len(dibs.telegram.calls_to("getChat") + dibs.telegram.calls_to("getChatMember"))
        for _ in range(hours):
            watching._refresh_new_gates()
            watching._refresh_due_gates()
            dibs.press(dibs.telegram.person(7), "claim:keys")
            time_machine.shift(3600)
        return (
            len(dibs.telegram.calls_to("getChat") + dibs.telegram.calls_to("getChatMember"))
            - before
        )

    time_machine.move_to(now := timezone.now())
    closes_at = now + timedelta(hours=47.5)
    pool = create_pool("keys", "test", capacity=1, required_chat="@gmaes", closes_at=closes_at)
    assert look_ups_in(24) <= 10
    assert "chat not found" in Gate.objects.get().trouble
    assert check_members(pool, [7])[7].is_final and not KeptClaim.objects.exists()
    assert (look_ups_in(24), look_ups_in(9)) == (3, 0)


def test_a_name_that_comes_to_exist_is_found_at_the_next_look(dibs, time_machine):
    time_machine.move_to(timezone.now())
    create_pool("keys", "test", capacity=1, required_chat="@theclub")
    watching._refresh_new_gates()
    dibs.telegram.add_chat(CLUB, username="theclub")
    time_machine.shift(watching.LOOK_AGAIN.shortest + 1)
    watching._refresh_due_gates()
    assert "You got it" in dibs.press(member(dibs, 7), "claim:keys")["text"]
