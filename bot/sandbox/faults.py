"""Faults on demand: which call or delivery goes wrong, and how."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from aiohttp import web

from bot.sandbox.wire import Json, Refusal, too_many_requests

# What Telegram asks for when it drops a request unanswered.
DEFAULT_RETRY_AFTER = 5


@dataclass(frozen=True)
class Error:
    """An error reply. With `accepted`, the call takes effect all the same."""

    code: int
    description: str = ""
    retry_after: int | None = None
    accepted: bool = False
    html: bool = False

    def response(self) -> web.Response:
        description = self.description or HTTPStatus(self.code).phrase
        if self.html:
            page = f"<html><body><h1>{self.code} {description}</h1></body></html>"
            return web.Response(status=self.code, text=page, content_type="text/html")
        if self.retry_after is None and self.code != HTTPStatus.TOO_MANY_REQUESTS:
            return Refusal(self.code, description).response()
        wait = DEFAULT_RETRY_AFTER if self.retry_after is None else self.retry_after
        description = self.description or too_many_requests(wait).description
        return Refusal(self.code, description, retry_after=wait).response()


@dataclass(frozen=True)
class Stall:
    """A late, normal answer.

    With `accepted` the call takes effect at once. Without, it takes effect after the wait, and
    only if the caller is still there.
    """

    seconds: float
    accepted: bool = True


@dataclass(frozen=True)
class Cut:
    """A connection reset in place of the answer."""

    accepted: bool = True


Fault = Error | Stall | Cut


@dataclass
class Scripted:
    fault: Fault
    times: int
    after: int


class Faults:
    def __init__(self, seed: int) -> None:
        # A fault is counted by its kind, and a standing refusal by its words.
        self.counts: Counter[str] = Counter()
        self.scripted: defaultdict[str, list[Scripted]] = defaultdict(list)
        self.shares: defaultdict[str, list[tuple[Fault, float]]] = defaultdict(list)
        # Each is given a call's method and parameters, and returns the error that it meets, if any.
        self.standing: list[Callable[[str, Json], Error | None]] = []
        self.delivery_shares: dict[str, float] = {}
        self.late_share = 0.0
        self._were_late: set[int] = set()
        # Separate streams, so that the timing of calls cannot change which updates are hit.
        self._call_dice = random.Random(f"calls {seed}")
        self._delivery_dice = random.Random(f"deliveries {seed}")
        self._press_dice = random.Random(f"presses {seed}")

    def clear(self, *, keep_standing: bool) -> None:
        self.scripted.clear()
        self.shares.clear()
        self.delivery_shares.clear()
        self.late_share = 0.0
        if not keep_standing:
            self.standing.clear()

    def for_call(self, method: str, params: Json) -> Fault | None:
        standing = (error for rule in self.standing if (error := rule(method, params)))
        if lasting := next(standing, None):
            self.counts[lasting.description or "flood"] += 1
            return lasting
        fault = self._next_scripted(method) or self._roll(method)
        if fault:
            self.counts[type(fault).__name__.lower()] += 1
        return fault

    def for_delivery(self) -> set[str]:
        shares = self.delivery_shares.items()
        return {name for name, share in shares if self._delivery_dice.random() < share}

    def makes_late(self, person_id: int) -> bool:
        """Whether this press cannot be answered in time. That happens to nobody twice."""
        if person_id in self._were_late or self._press_dice.random() >= self.late_share:
            return False
        self._were_late.add(person_id)
        return True

    def _next_scripted(self, method: str) -> Fault | None:
        script = self.scripted[method]
        due = next((step for step in script if step.after <= 0), None)
        for step in script:
            step.after -= 1
        if due is None:
            return None
        due.times -= 1
        script[:] = [step for step in script if step.times > 0]
        return due.fault

    def _roll(self, method: str) -> Fault | None:
        if not self.shares[method]:
            return None
        roll = self._call_dice.random()
        for fault, share in self.shares[method]:
            if roll < share:
                return fault
            roll -= share
        return None
