"""Group commit: one writer in each process commits whatever updates have gathered.

There is no waiting timer. Alone, an update is committed at once; in a rush, those that arrive
during one commit share the next. The transaction itself is in `recording.py`.
"""

import logging
import os
import queue
import threading
import time
import traceback
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from django.db import connection, reset_queries

from bot.inbox import plugins, shortpath
from bot.inbox.failed import record_failure
from bot.inbox.held_up import HeldUp
from bot.inbox.membership import chats_to_ask
from bot.inbox.recording import Answer, Incoming, record
from bot.routing import route_of
from bot.telegram.updates import Update
from pools.kit import rush
from pools.kit.errors import is_lock_timeout, is_transient
from pools.kit.jobs import cause_of
from pools.kit.reserving import reserved_connection

logger = logging.getLogger(__name__)

# How long an update may wait. Telegram waits 60 s, so it gets a 503 and not silence.
PATIENCE = 20.0
# Telegram has at most 100 updates in flight; a self-hosted server can have more.
MAX_BATCH = 200
# While the writer reads a batch's pools, the connections that it has just answered bring their next
# updates. Taking those in, this many times, spares them a commit of their own.
TOP_UPS = 2
# When this many updates wait, long work in this process gives way.
RUSH = 5
# Waits before trying again after a transient database error.
RETRY_WAITS = (0.05, 0.5)
# How long a batch waits for a lock, which is all that a busy pool can cost the others. Another
# process's batch holds one for less.
LOCK_SECONDS = 0.25
# Updates that were held up wait this long for their lock, and then rest as long.
RETRY_LOCK_SECONDS = 0.04
# An idle writer gives its connection back, so that it never wakes up to a dead one.
IDLE_SECONDS = 1.0
# Telegram can take this long to try again, so a failure to store counts as going on meanwhile.
FAILURE_SECONDS = 120

_starting = threading.Lock()
# By process id, because a forked child inherits no threads.
_shared: dict[int, "Intake"] = {}


class NotStored(Exception):
    """Nothing is known to have been committed, so the update must be delivered again."""


@dataclass(slots=True, eq=False)
class _Job:
    incoming: Incoming
    result: Future[Answer] = field(default_factory=Future)
    since: float = field(default_factory=time.monotonic)
    screened: bool = False

    @property
    def lane(self) -> str | int | None:
        """Claims and cancels keep their order within a pool, and the rest within a sender."""
        request = self.incoming.request
        if request and request.pool and route_of(request).ordered:
            return request.pool.slug
        return self.incoming.update.user_id


class Writer:
    """Decides what is committed together, and what happens if that fails. It has no thread."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._membership = plugins.new_membership_checker()
        self._held_up = HeldUp[_Job](lambda job: job.lane)
        self._busy_since: float | None = None
        self._failure: tuple[float, Exception] | None = None
        self._closing = False

    def submit(self, update: Update) -> Future[Answer]:
        """The future gets its answer only after the commit, and otherwise raises NotStored."""
        job = _Job(Incoming(update))
        self._jobs.put(job)
        if self._jobs.qsize() >= RUSH:
            rush.note_crowd()
        return job.result

    def step(self) -> bool:
        """Write what has gathered, after waiting a moment for it. Return False if nothing has."""
        if again := self._held_up.take_due():
            self._write(again, again=True)
        if jobs := self._next_batch():
            self._write(jobs)
        return bool(jobs or self._held_up)

    @property
    def recent_failure(self) -> Exception | None:
        """The error that kept updates from being stored, unless some have been stored since."""
        failure = self._failure
        return failure[1] if failure and time.monotonic() - failure[0] < FAILURE_SECONDS else None

    def _next_batch(self) -> list[_Job]:
        jobs: list[_Job] = []
        patience = 0.0 if self._closing and not self._held_up else IDLE_SECONDS
        with suppress(queue.Empty):
            self._add(
                jobs, self._jobs.get(timeout=min(patience, self._held_up.seconds_until_due()))
            )
        self._gather(jobs)
        return jobs

    def _write(self, jobs: list[_Job], *, again: bool = False) -> None:
        self._busy_since = time.monotonic()
        self._store_with_retries(jobs, again)
        self._busy_since = None

    def _add(self, jobs: list[_Job], job: _Job | None) -> None:
        if job:
            jobs.append(job)
        else:
            self._closing = True

    def _gather(self, jobs: list[_Job]) -> None:
        while len(jobs) < MAX_BATCH and not self._jobs.empty():
            self._add(jobs, self._jobs.get())

    def _store_with_retries(self, jobs: list[_Job], again: bool = False) -> None:
        lock_seconds = RETRY_LOCK_SECONDS if again else LOCK_SECONDS
        cause = f"it waited more than {PATIENCE:g} s"
        for wait in (0, *RETRY_WAITS):
            if wait:
                time.sleep(wait)
            now = time.monotonic()
            for job in [job for job in jobs if now - job.since > PATIENCE]:
                jobs.remove(job)
                _give_up(job, cause)
            try:
                # A batch that has failed takes in no new updates, since they would get fewer tries.
                self._store(jobs, lock_seconds, 0 if wait or again else TOP_UPS)
                return
            except Exception as error:
                if is_lock_timeout(error):
                    # It is not known which of them met the lock, so each lane is now tried alone.
                    self._held_up.add(jobs, RETRY_LOCK_SECONDS if again else 0)
                    return
                cause = cause_of(error)
                self._failure = (time.monotonic(), error.with_traceback(None))
                connection.close()
        for job in jobs:
            _give_up(job, cause)

    def _store(self, jobs: list[_Job], lock_seconds: float, top_ups: int = 0) -> None:
        """Remove each job from the list once it has been answered, or waits somewhere else."""
        try:
            self._screen(jobs)
            for _ in range(top_ups):
                self._gather(jobs)
                self._screen(jobs)
            if self._held_up:
                jobs[:] = self._held_up.keep_back(jobs)
            # Only the first refusals take the short path, because another update may free a slot.
            refused = list(takewhile(lambda job: job.incoming.foreseen, jobs))
            self._commit(refused[:], lock_seconds)
            del jobs[: len(refused)]
            self._commit(jobs, lock_seconds)
        except Exception as error:
            if is_transient(error):
                raise
            if len(jobs) == 1:
                _keep_as_failed(jobs[0], error)
                jobs.clear()
            while jobs:
                self._store(jobs[:1], lock_seconds)
                del jobs[0]

    def _screen(self, jobs: list[_Job]) -> None:
        fresh = [job for job in jobs if not job.screened]
        for job in fresh:
            job.incoming.read()
        for job, chats in zip(fresh, chats_to_ask([job.incoming for job in fresh]), strict=True):
            job.screened = True
            if chats and (request := job.incoming.request):
                self._membership.ask(chats, request, partial(self._jobs.put, job))
                jobs.remove(job)
        foreseen = shortpath.foresee([job.incoming.request for job in fresh])
        for job, refusal in zip(fresh, foreseen, strict=True):
            job.incoming.foreseen = refusal

    def _commit(self, jobs: list[_Job], lock_seconds: float = LOCK_SECONDS) -> None:
        if jobs:
            # This comes first, so that a refusal uses the name that Telegram has just given a chat.
            self._membership.write_down()
            answers = record([job.incoming for job in jobs], lock_seconds)
            self._failure = None
            for job, answer in zip(jobs, answers, strict=True):
                job.result.set_result(answer)
            jobs.clear()


class Intake(Writer):
    """A writer with a thread and a database connection of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.Thread(target=self._run, name="intake", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    @property
    def is_stuck(self) -> bool:
        since = self._busy_since
        return not self._thread.is_alive() or bool(since and time.monotonic() - since > PATIENCE)

    def _run(self) -> None:
        with reserved_connection():
            while self._held_up or not self._closing:
                if not self.step():
                    self._membership.write_down()
                    connection.close()
                reset_queries()
            connection.close()


def shared_intake() -> Intake:
    with _starting:
        if os.getpid() not in _shared:
            _shared[os.getpid()] = Intake()
        return _shared[os.getpid()]


def recent_failure() -> Exception | None:
    """That of this process's webhook, if it has had any update."""
    shared = _shared.get(os.getpid())
    return shared.recent_failure if shared else None


def _keep_as_failed(job: _Job, error: Exception) -> None:
    # The error's text can hold a code or a name, so it goes to the row and not to the log.
    trace = "".join(traceback.format_exception(error))
    job.result.set_result(record_failure(job.incoming, trace))
    logger.error("update %s failed with %s", job.incoming.update.id, type(error).__name__)


def _give_up(job: _Job, cause: str) -> None:
    job.result.set_exception(NotStored(cause))
