"""The runner's real threads, with jobs of the test's own."""

import threading
from collections import Counter
from functools import partial

import pytest
from django.db import connection

from bot.models import Chore
from config.deployment import background
from pools.kit import jobs
from tests.support.waiting import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def runner(monkeypatch):
    """Starts it. Jobs that hang wait for `may_end`."""
    jobs.sweeps()
    monkeypatch.setattr(jobs, "_jobs", {})
    monkeypatch.setattr(background, "HEAD_START_SECONDS", 0.01)
    threads = []

    def start(tick=0.02):
        threads.extend(background.start_threads(tick))

    start.may_end = threading.Event()
    yield start
    start.may_end.set()
    jobs.stopping.set()
    for thread in threads:
        thread.join()
    jobs.stopping.clear()
    if connection.vendor == "postgresql":
        connection.pool.resize(1, 8)


def test_jobs_that_hang_delay_no_other(runner, monkeypatch):
    monkeypatch.setattr(background, "STUCK_SECONDS", 0)
    runs = Counter()

    def hang(name):
        # The query takes a connection, and there are more of these jobs than a pool has.
        Chore.objects.exists()
        runs.update([name])
        runner.may_end.wait(60)

    hanging = [f"a mail server {number}" for number in range(10)]
    for name in hanging:
        jobs.chore(name, every=1)(partial(hang, name))
    jobs.sweep("a long action")(partial(hang, "a long action"))
    jobs.chore("the draw", every=1)(lambda: runs.update(["the draw"]))
    jobs.sweep("the deadlines")(lambda: runs.update(["the deadlines"]))
    runner()

    wait_until(lambda: runs["the draw"] >= 2 and runs["the deadlines"] >= 2)
    assert {runs[name] for name in [*hanging, "a long action"]} == {1}
    wait_until(Chore.objects.filter(pk="a long action", error__contains="has been running").exists)


def test_a_task_of_celerys_starts_a_round_at_once(runner):
    from config import celery

    rounds = []
    jobs.sweep("counting")(lambda: rounds.append(True))
    runner(tick=3600)
    wait_until(lambda: Chore.objects.filter(pk="heartbeat").exists() and not background._running)
    celery.sweep()
    wait_until(lambda: len(rounds) == 2)
