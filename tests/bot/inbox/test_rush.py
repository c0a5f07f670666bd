"""Background work gives way to a crowd."""

from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.utils import timezone

from bot.models import SeenUpdate
from pools import pruning
from pools.actions import running
from pools.kit import chunks, jobs, rush
from pools.kit.backoff import Backoff
from pools.kit.rush import UPDATES_A_SECOND

STEP = 0.125
RESTS = pytest.mark.parametrize(
    ("updates", "rest"),
    [
        pytest.param(3, chunks.SQLITE_RETRY_SECONDS, marks=pytest.mark.sqlite),
        pytest.param(3, 0, marks=pytest.mark.postgresql),
        (UPDATES_A_SECOND + 2, 9 * STEP),
    ],
)


@pytest.fixture(autouse=True)
def still(db, time_machine, monkeypatch):
    monkeypatch.setattr(rush, "_crowded_until", 0.0)
    time_machine.move_to(timezone.now(), tick=False)


def arrive(updates, seconds_ago=0.5):
    at = timezone.now() - timedelta(seconds=seconds_ago)
    SeenUpdate.objects.bulk_create(
        SeenUpdate(bot_id=1, update_id=n, state="handled", received_at=at) for n in range(updates)
    )


@pytest.mark.both
@pytest.mark.parametrize(
    ("updates", "seconds_ago", "is_rush"),
    [
        (UPDATES_A_SECOND, 0.5, True),
        (UPDATES_A_SECOND - 1, 0.5, False),
        (UPDATES_A_SECOND, 1.5, False),
        (UPDATES_A_SECOND, -60, False),
    ],
)
def test_only_a_crowd_that_is_arriving_now_is_a_rush(updates, seconds_ago, is_rush):
    arrive(updates, seconds_ago)
    assert rush.is_on() == is_rush


@pytest.fixture
def rests(monkeypatch):
    """Time passes only while something sleeps or takes a step."""
    clock = SimpleNamespace(now=0.0, rests=[])

    def sleep(seconds):
        clock.rests.append(seconds)
        clock.now += seconds

    def step(action):
        clock.now += STEP
        action.done += 1
        return action.done == 5

    monkeypatch.setattr(chunks, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(jobs.stopping, "wait", sleep)
    monkeypatch.setitem(running.PROCEDURES, "five steps", running.Procedure(step, str))
    return clock.rests


@RESTS
def test_a_command_rests_between_steps_and_still_ends(rests, updates, rest):
    arrive(updates)
    assert running.finish(running.start("five steps", "test")).done == 5
    assert rests == pytest.approx([rest] * 4)


def test_a_workers_spell_ends_on_time_although_it_rests(rests):
    arrive(UPDATES_A_SECOND)
    action = running.start("five steps", "test")
    running.work_a_while()
    action.refresh_from_db()
    assert (action.done, action.is_running) == (3, True)


@RESTS
def test_pruning_rests_between_chunks(monkeypatch, updates, rest):
    slept = []
    monkeypatch.setattr(chunks, "time", SimpleNamespace(monotonic=count(step=STEP).__next__))
    monkeypatch.setattr(jobs.stopping, "wait", slept.append)
    monkeypatch.setattr(pruning, "CHUNK", 1)
    arrive(updates)
    assert pruning.delete_in_chunks(SeenUpdate.objects.filter(update_id__lt=3)) == 3
    assert slept == [rest, rest]


def test_urgent_work_does_not_slow_down_in_a_rush(rests):
    arrive(UPDATES_A_SECOND)
    action = running.start("five steps", "test")
    chunks.run(lambda: running.step(action), urgent=True)
    assert (len(rests), max(rests) <= chunks.SQLITE_RETRY_SECONDS) == (4, True)


def test_no_rest_is_longer_than_three_seconds():
    assert rush.rest_after(60) == 3


def test_a_wait_grows_from_the_shortest_to_the_longest():
    backoff = Backoff(2, 30)
    waits = [backoff.after_failures(n).total_seconds() for n in (0, 1, 2, 4, 5, 10**6)]
    assert waits == [2, 2, 4, 16, 30, 30]
    waits = [backoff.after_lasting(timedelta(seconds=n), 1 / 4).seconds for n in (-5, 40, 999)]
    assert waits == [2, 10, 30]
