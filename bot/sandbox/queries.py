"""Button presses and checkouts, and the answers that they got."""

import itertools
import secrets
import threading
import time

from bot.sandbox.wire import Json, bad_request

# Telegram cancels a payment whose checkout is not answered within this many seconds.
CHECKOUT_DEADLINE = 10.0
# A press can be answered for about this long, although its update is queued for much longer.
# Telegram has not published the figure; it is what the authors of bots report.
PRESS_DEADLINE = 15.0


class Queries:
    """The open queries of one kind."""

    def __init__(self, changed: threading.Condition) -> None:
        self.answers: dict[str, Json] = {}
        self.history: dict[str, list[Json]] = {}
        # Answers that came after the deadline, which nobody has seen.
        self.late: dict[str, Json] = {}
        self.deadlines: dict[str, float] = {}
        self._ids = itertools.count(secrets.randbits(62))
        self._changed = changed

    def open(self, seconds: float) -> str:
        id = str(next(self._ids))
        self.deadlines[id] = time.monotonic() + seconds
        return id

    def still_open(self, shift: float) -> dict[str, float]:
        """The deadlines that have not passed, each moved by `shift` seconds."""
        now = time.monotonic()
        return {id: end + shift for id, end in self.deadlines.items() if end > now}

    def answer(self, id: str, params: Json) -> None:
        if id not in self.deadlines or time.monotonic() > self.deadlines[id]:
            if id in self.deadlines:
                self.late.setdefault(id, params)
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        self.history.setdefault(id, []).append(params)
        self.answers.setdefault(id, params)
        self._changed.notify_all()
