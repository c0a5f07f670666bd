"""Long polling, into the same intake as the webhook."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from django.db import DatabaseError, InterfaceError, connection, reset_queries

from bot.inbox import reception
from bot.inbox.intake import Writer
from bot.inbox.recording import Answer
from bot.telegram import client
from bot.telegram.outcomes import Outcome, Verdict
from bot.telegram.updates import KINDS, parse_update
from pools import outages
from pools.kit import jobs

logger = logging.getLogger(__name__)

LONG_POLL_SECONDS = 25
# How long a batch may keep the next one waiting. Telegram cuts the answer to one update if an
# offset is repeated within half a second.
STRAGGLER_SECONDS = 0.6
ERROR_WAIT_SECONDS = 2.0
# A person has stopped looking at the spinner by then, and a checkout has been cancelled.
ANSWER_TIMEOUT = 15.0
# How often a poller notes, for the warnings, that it is at work.
BEAT_SECONDS = 2.0


class Poller:
    """The offset is not stored, and may go down, because ids start afresh after a quiet week."""

    def __init__(self, intake: Writer, stop: threading.Event, kinds: Sequence[str] = KINDS) -> None:
        self._intake, self._stop, self._kinds = intake, stop, kinds
        self._offset: int | None = None
        self._unconfirmed: dict[int, Future[Answer]] = {}
        self._is_failing = False
        self._next_beat = self._next_note = 0.0

    def run(self) -> None:
        while not self._stop.is_set():
            # After a failure the poll is a short one, which shows at once if the trouble is over.
            self.step(0 if self._is_failing else LONG_POLL_SECONDS)
        connection.close()

    def step(self, long_poll: int = LONG_POLL_SECONDS) -> None:
        outcome = self._get_updates(long_poll)
        if outcome is None:
            return
        cut_off = outcome.says("terminated by other getUpdates")
        self._is_failing = not (outcome.ok or cut_off)
        if cut_off:
            _note(reception.note_rival)
        self._beat()
        if not outcome.ok:
            logger.warning("getUpdates failed: %s", outcome.error)
            patient = outcome.verdict is Verdict.UNAUTHORIZED
            self._stop.wait(outcome.retry_after or ERROR_WAIT_SECONDS * (10 if patient else 1))
            return
        batch = {}
        for update in [parse_update(json.dumps(raw).encode()) for raw in outcome.result]:
            result = self._unconfirmed.get(update.id)
            if not result or (result.done() and result.exception()):
                result = self._intake.submit(update)
                result.add_done_callback(_send_answer)
            batch[update.id] = result
        self._unconfirmed = batch
        wait(batch.values(), STRAGGLER_SECONDS)
        # An offset confirms everything before it, so it stops at the first one not yet committed.
        for update_id, result in batch.items():
            if not result.done() or result.exception():
                self._offset = update_id
                return
        self._offset = next(reversed(batch)) + 1 if batch else None

    def _get_updates(self, long_poll: int) -> Outcome | None:
        params: dict[str, object] = {"timeout": long_poll, "allowed_updates": self._kinds}
        if self._offset is not None:
            params["offset"] = self._offset
        call = client.submit("getUpdates", params, timeout=long_poll + ANSWER_TIMEOUT)
        while not wait([call], 0.2).done:
            if self._stop.is_set():
                call.cancel()
                return None
            self._beat()
        return call.result()

    def _beat(self) -> None:
        if not self._is_failing and time.monotonic() >= self._next_beat:
            _note(reception.note_polling)
            self._next_beat = time.monotonic() + BEAT_SECONDS
        is_listening = not (self._is_failing or self._intake.recent_failure)
        if is_listening and time.monotonic() >= self._next_note:
            _note(outages.note_listening)
            self._next_note = time.monotonic() + outages.NOTE_SECONDS


def _note(write: Callable[[], None]) -> None:
    """Polling goes on while the database is away."""
    try:
        write()
    except (DatabaseError, InterfaceError) as error:
        jobs.log_failure("noting a poll", error)
        connection.close()
    reset_queries()


def _send_answer(stored: Future[Answer]) -> None:
    """The answer skips the send queue. If it comes too late, the update's effect still stands."""
    if cause := stored.exception():
        logger.warning("an update was not stored, and will be fetched again: %s", cause)
    elif answer := stored.result():
        params = dict(answer)
        call = client.submit(params.pop("method"), params, timeout=ANSWER_TIMEOUT)
        call.add_done_callback(_log_failure)


def _log_failure(call: Future[Outcome]) -> None:
    if not call.result().ok:
        logger.info("an answer was not accepted: %s", call.result().error)
