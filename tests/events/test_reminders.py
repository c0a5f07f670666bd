"""Reminders, and the news of a new time or place."""

from datetime import timedelta

import pytest
from django.db import transaction

from bot import retention
from bot.events import mailings
from bot.models import Message
from bot.outbox import pacing
from bot.posts import publishing
from pools.events import series
from pools.lifecycle import call_off, change_pool
from pools.models import Holder, Pool
from pools.operating import erase
from tests.events.conftest import DAY, GROUP, HOUR, berlin, event, run, texts
from tests.pools.rig import ACTOR, cancel
from tests.support.driver import buttons

REMINDER, CHANGED = "A reminder: you have a slot in Meetup.", "The time or place of Meetup"


def reminded(person):
    return sum(message.get("text", "").startswith(REMINDER) for message in person.messages)


@pytest.fixture
def meetup(days, dibs, ann):
    """Ann has one of its two seats."""
    pool = event(waitlist=True, remind_seconds=[DAY, HOUR])
    dibs.say(ann, "/claim meetup")
    return pool


def test_each_goes_once_at_its_time_and_is_not_queued_before(meetup, days, ann, settings):
    assert days.reach("03-22 18:59", ann) == [[]]
    assert not Message.objects.filter(kind="reminder").exists()
    ((reminder,),) = days.reach("03-22 19:00", ann)
    assert "Starts: 23 Mar 2027, 19:00" in reminder["text"] and reminded(ann) == 1
    settings.KEEP_MESSAGES = timedelta()
    retention.prune()
    assert not Message.objects.filter(kind="reminder").exists()
    assert days.reach("03-23 17:59", ann) == [[]]
    days.reach("03-23 18:00"), days.reach("03-23 18:30"), days.reach("03-23 19:30")
    assert reminded(ann) == 2


def test_its_button_gives_the_seat_to_the_next(meetup, days, dibs, ann, bob, cat):
    dibs.say(bob, "/claim meetup"), dibs.say(cat, "/claim meetup")
    (reminder,), _, to_cat = days.reach("03-22 19:00", ann, bob, cat)
    assert to_cat == []
    dibs.press(ann, buttons(reminder)["I can't come"], reminder)
    dibs.press(ann, next(iter(buttons(ann.messages[-1]).values())))
    assert (days.state(ann), days.state(cat)) == ("released", "granted")
    days.reach("03-23 18:00")
    assert [reminded(each) for each in (ann, bob, cat)] == [1, 2, 1]


@pytest.mark.parametrize(("joins", "count"), [("18:40", 1), ("18:50", 0), ("19:05", 0)])
@pytest.mark.parametrize("from_the_line", [False, True])
def test_whoever_has_only_just_got_a_seat_is_skipped(
    meetup, days, dibs, ann, bob, joins, count, from_the_line
):
    if from_the_line:
        change_pool(meetup, ACTOR, capacity=1)
        dibs.say(bob, "/claim meetup")
    days.jump(f"03-22 {joins}")
    cancel(meetup, ann.id) if from_the_line else dibs.say(bob, "/claim meetup")
    days.reach("03-22 19:10")
    assert reminded(bob) == count


def test_it_reaches_whoever_sent_stop_but_nobody_erased_or_gone(days, dibs, telegram, monkeypatch):
    monkeypatch.setattr(mailings, "CHUNK", 2)
    pool = event(capacity=9, remind_seconds=[HOUR], cancel_until=berlin("03-20 12:00"))
    people = erased, blocker, quiet, german = [telegram.person(n) for n in range(1, 5)]
    german.language_code = "de"
    for person in people:
        dibs.say(person, "/claim meetup")
    dibs.say(quiet, "/stop")
    days.jump("03-16 12:00")
    dibs.post(blocker.block(deliver=False))
    erase(Holder.objects.get(key=f"tg:{erased.id}"), ACTOR)
    change_pool(pool, ACTOR, paused=True)
    days.reach("03-23 18:00"), days.reach("03-23 18:01")
    queued = Message.objects.filter(kind="reminder").values_list("chat_id", flat=True)
    assert sorted(queued) == [quiet.id, german.id]
    assert german.messages[-1]["text"].startswith("Erinnerung")
    assert reminded(quiet) == 1 and "I can't come" not in buttons(quiet.messages[-1])


@pytest.mark.parametrize("was_queued", [False, True])
@pytest.mark.parametrize(("back_at", "count"), [("03-23 18:30", 1), ("03-23 19:00", 0)])
def test_after_an_outage_only_the_latest_goes_and_none_after_the_start(
    meetup, days, ann, was_queued, back_at, count
):
    if was_queued:
        pacing.pause_sending(ACTOR)
        days.reach("03-22 19:00"), days.reach("03-23 18:00")
        assert Message.objects.filter(kind="reminder", state="queued").count() == 2
        pacing.resume_sending()
    days.reach(back_at)
    assert reminded(ann) == count


@pytest.mark.parametrize(
    "overtake",
    [
        lambda pool: cancel(pool, 1),
        lambda pool: call_off(pool, ACTOR),
        lambda pool: change_pool(pool, ACTOR, place="Park"),
        lambda pool: change_pool(pool, ACTOR, remind_seconds=[]),
    ],
)
def test_a_queued_one_that_is_no_longer_true_stays(meetup, days, dibs, ann, overtake):
    days.jump("03-22 19:00")
    dibs.sweep()
    overtake(meetup)
    dibs.drain()
    assert (reminded(ann), Message.objects.get(kind="reminder").state) == (0, "cancelled")


def test_they_follow_a_moved_event(meetup, days, ann):
    days.reach("03-22 19:00")
    change_pool(meetup, ACTOR, starts_at=berlin("03-28 19:00"), ends_at=None)
    ((news,),) = days.reach("03-23 18:00", ann)
    assert news["text"].startswith(CHANGED) and "28 Mar 2027, 19:00" in news["text"]
    # The clocks change in between, and a day before is still at seven.
    assert days.reach("03-27 18:59", ann) == [[]]
    ((reminder,),) = days.reach("03-27 19:00", ann)
    assert reminder["text"].startswith(REMINDER) and "28 Mar 2027, 19:00" in reminder["text"]

    change_pool(meetup, ACTOR, starts_at=berlin("03-28 18:45"))
    days.reach("03-27 19:30")
    assert reminded(ann) == 2 and ann.messages[-1]["text"].startswith(CHANGED)


def test_two_quick_changes_are_one_message_to_all_who_knew_otherwise(
    meetup, days, dibs, ann, bob, cat
):
    change_pool(meetup, ACTOR, capacity=1, title="Meetup", description="Pizza")
    dibs.say(bob, "/claim meetup")
    change_pool(meetup, ACTOR, place="Prak")
    dibs.sweep()
    change_pool(meetup, ACTOR, place="Park")
    dibs.say(cat, "/claim meetup")
    for person, count in ((ann, 1), (bob, 1), (cat, 0)):
        told = [text for text in texts(person.messages) if text.startswith(CHANGED)]
        assert ["Place: Park" in text.splitlines() for text in told] == [True] * count
    assert list(buttons(ann.messages[-1])) == ["Show my QR pass", "Add to calendar", "I can't come"]

    days.reach("03-24 12:00")
    change_pool(meetup, ACTOR, place="The park")
    assert days.reach("03-24 12:01", ann) == [[]]


def test_a_restore_repeats_no_reminder_and_no_post(meetup, days, dibs, ann):
    series.repeat(
        event("daily", starts_at=berlin("03-21 19:00"), ends_at=None), "FREQ=DAILY", ACTOR
    )
    publishing.announce(Pool.objects.get(slug="daily"), GROUP, ACTOR)
    dibs.drain()
    with transaction.atomic():
        days.reach("03-22 19:30")
        transaction.set_rollback(True)
    assert (reminded(ann), len(dibs.telegram.messages(GROUP))) == (1, 2)

    assert "daily-2027-03-23" in run("afterrestore")
    pacing.resume_sending()
    for pool in Pool.objects.all():
        change_pool(pool, ACTOR, paused=False)
    days.reach("03-23 18:00")
    assert (reminded(ann), len(dibs.telegram.messages(GROUP))) == (2, 2)
