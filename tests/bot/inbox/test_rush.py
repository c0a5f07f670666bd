"""Background work gives way to a crowd."""

from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.utils import timezone

from bot.inbox.rush import UPDATES_A_SECOND
from bot.models import SeenUpdate
from pools import pruning
from pools.actions import running
from pools.kit import jobs
from pools.kit.giving_way import LONGEST_REST_SECONDS, rest_after

STEP = 0.125


@pytest.fixture(autouse=True)
def still(db, time_machine):
    time_machine.move_to(timezone.now(), tick=False)


def arrive(updates, seconds_ago=0.5):
    at = timezone.now() - timedelta(seconds=seconds_ago)
    SeenUpdate.objects.bulk_create(
        SeenUpdate(bot_id=1, update_id=n, state="handled", received_at=at) for n in range(updates)
    )


@pytest.mark.both
@pytest.mark.parametrize(
    ("updates", "seconds_ago", "rest"),
    [
        (UPDATES_A_SECOND, 0.5, LONGEST_REST_SECONDS),
        (UPDATES_A_SECOND - 1, 0.5, 0.02),
        (UPDATES_A_SECOND, 1.5, 0.02),
        (UPDATES_A_SECOND, -60, 0.02),
    ],
)
def test_only_a_crowd_that_is_arriving_now_is_a_rush(updates, seconds_ago, rest):
    arrive(updates, seconds_ago)
    assert rest_after(60, usually=0.02) == rest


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

    monkeypatch.setattr(running, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(jobs.stopping, "wait", sleep)
    monkeypatch.setitem(running.PROCEDURES, "five steps", running.Procedure(step, str))
    return clock.rests


@pytest.mark.parametrize(("updates", "rest"), [(0, 0.02), (UPDATES_A_SECOND, 9 * STEP)])
def test_a_command_rests_between_steps_and_still_ends(rests, updates, rest):
    arrive(updates)
    assert running.finish(running.start("five steps", "test")).done == 5
    assert rests == pytest.approx([rest] * 4)


def test_resting_keeps_the_other_sweeps_waiting_no_longer_than_working_does(rests):
    arrive(UPDATES_A_SECOND)
    action = running.start("five steps", "test")
    running.work_a_while()
    action.refresh_from_db()
    assert (action.done, sum(rests) + 3 * STEP) == (3, running.SPELL_SECONDS)


@pytest.mark.parametrize(
    ("updates", "rest"),
    [
        pytest.param(3, STEP, marks=pytest.mark.sqlite),
        pytest.param(3, 0, marks=pytest.mark.postgresql),
        (UPDATES_A_SECOND + 2, 9 * STEP),
    ],
)
def test_pruning_rests_between_chunks(monkeypatch, updates, rest):
    slept = []
    clock = SimpleNamespace(monotonic=count(step=STEP).__next__, sleep=slept.append)
    monkeypatch.setattr(pruning, "time", clock)
    monkeypatch.setattr(pruning, "CHUNK", 1)
    arrive(updates)
    assert pruning.delete_in_chunks(SeenUpdate.objects.filter(update_id__lt=3), lambda: False) == 3
    assert slept == [rest, rest]
