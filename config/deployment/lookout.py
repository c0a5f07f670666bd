"""Which jobs are awake. `pools.kit.jobs` says what wakes one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.db import connection
from django.utils import timezone

from pools.kit import clock, jobs
from pools.kit.jobs import Job
from pools.kit.signs import LATELY, Look, Signs

LONGEST_SLEEP = timedelta(minutes=1)
# A chore's signs are looked for at its own pace, but at least this often.
SLOWEST_LOOK_SECONDS = 3
# After a longer gap between two rounds, a sign may have come and gone unseen.
LONGEST_GAP = LATELY / 2
# Rounds come about once a second, and one that is a little early still counts.
EARLY = timedelta(seconds=0.5)


class Lookout:
    """One belongs to each loop of rounds. Whenever it is in doubt, it wakes all the jobs."""

    def __init__(self) -> None:
        self._signs: dict[str, Signs] = {}
        self._look = Look(self._signs)
        self._asleep_until: dict[str, datetime] = {}
        self._next_look: dict[str, datetime] = {}
        self._last_round = timezone.now()

    def awake(self, candidates: Sequence[Job]) -> list[Job]:
        """A job stays awake until it is run, which must be done through the copy returned here."""
        now = timezone.now()
        gap, self._last_round = now - self._last_round, now
        # Some rows have the database's time and some a machine's, so the two must agree.
        if not timedelta() <= gap <= LONGEST_GAP or clock.correction():
            self._wake_all()
        try:
            self._wake_by_signs([job for job in candidates if self._sleeps(job, now)], now)
        except Exception as error:
            connection.close()
            jobs.log_failure("looking for work", error)
            self._wake_all()
        return [
            replace(job, run=partial(self._run, job))
            for job in candidates
            if not self._sleeps(job, now)
        ]

    def _sleeps(self, job: Job, now: datetime) -> bool:
        return self._asleep_until.get(job.name, now) > now

    def _wake_all(self) -> None:
        self._asleep_until.clear()
        self._next_look.clear()

    def _wake_by_signs(self, sleepers: Sequence[Job], now: datetime) -> None:
        asked = []
        for job in sleepers:
            if job.wakes_for and self._next_look.get(job.name, now) <= now:
                pace = timedelta(seconds=min(job.every, SLOWEST_LOOK_SECONDS))
                self._signs[job.name], self._next_look[job.name] = job.wakes_for, now + pace - EARLY
                asked.append(job.name)
        for name in self._look.seen(now, asked):
            self._asleep_until.pop(name, None)

    def _run(self, job: Job) -> object:
        if not job.wakes_for:
            return job.run()
        # It counts as asleep from the start, so that a sign during the run wakes it once more.
        self._asleep_until[job.name] = latest = timezone.now() + LONGEST_SLEEP
        try:
            due_at = job.run()
        except Exception:
            self._asleep_until.pop(job.name, None)
            raise
        if isinstance(due_at, datetime) and job.name in self._asleep_until:
            self._asleep_until[job.name] = min(due_at, latest)
        return due_at
