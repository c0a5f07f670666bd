"""What membership checks learn about a chat, held until the writer's thread can store it.

A rush costs a chat about one write a second, however many of its checks fail.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bot.channels.lookup import Chat
from bot.channels.supergroups import follow_migration
from bot.gates import watching
from bot.gates.models import Gate
from bot.telegram.outcomes import Outcome
from pools.kit import jobs

WRITE_SECONDS = 1.0


@dataclass(slots=True)
class _Tally:
    # Since the last write: whether any check was answered, and how many have failed after that.
    answered: bool = False
    failures: int = 0
    error: str = ""
    user_id: int = 0
    # How many checks have failed in a row, whether or not they have been stored.
    streak: int = 0
    due_at: float = 0.0


class Findings:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)
        self._news: dict[str, Callable[[], object]] = {}

    def note_check(self, chat: str, user_id: int, outcome: Outcome) -> None:
        with self._lock:
            tally = self._tallies[chat]
            was_failing = tally.streak >= Gate.MANY_FAILURES
            if outcome.ok:
                tally.answered, tally.failures, tally.streak = True, 0, 0
            else:
                tally.failures += 1
                tally.streak += 1
                tally.error, tally.user_id = outcome.error, user_id
            if was_failing != (tally.streak >= Gate.MANY_FAILURES):
                tally.due_at = 0.0

    def note_chat(self, asked_as: str, chat: Chat) -> None:
        with self._lock:
            self._news[asked_as] = partial(watching.note_chat, asked_as, chat)

    def note_migration(self, chat: str, new: int) -> None:
        if not chat.startswith("@"):
            with self._lock:
                self._news[chat] = partial(follow_migration, int(chat), new)

    def write_down(self) -> None:
        """This never raises. What cannot be stored now is found again by the next check."""
        for write in self._take_due():
            try:
                write()
            except Exception as error:
                jobs.log_failure("noting what a membership check found", error)

    def _take_due(self) -> list[Callable[[], object]]:
        now = time.monotonic()
        with self._lock:
            writes, self._news = list(self._news.values()), {}
            for chat, tally in self._tallies.items():
                if now < tally.due_at or not (tally.answered or tally.failures):
                    continue
                if tally.answered:
                    writes.append(partial(watching.note_answer, chat))
                if tally.failures:
                    failed = tally.failures, tally.error, tally.user_id
                    writes.append(partial(watching.note_failures, chat, *failed))
                tally.answered, tally.failures, tally.due_at = False, 0, now + WRITE_SECONDS
        return writes
