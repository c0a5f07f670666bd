"""A worker's deliveries. They have a thread, an event loop and connections of their own.

Each step writes down all the answers that have come and leases the next calls, so a delivery costs
a fraction of a statement. Between steps the same thread runs the calls.
"""

import asyncio
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus

import aiohttp
from django.utils import timezone

from pools.feed import positions
from pools.kit import jobs, rush, signs
from pools.webhooks import leasing, wire
from pools.webhooks.calls import TURN_SECONDS, Answer, Letter
from pools.webhooks.endpoints import MAX_ENDPOINTS
from pools.webhooks.letters import letters_for
from pools.webhooks.models import DeliveryAttempt, Endpoint
from pools.webhooks.settling import Result, Unanswered, settle

STEP_SECONDS = 0.5
# Each worker opens at most this many to one endpoint.
CONNECTIONS = 10
# An endpoint's window is how many deliveries it may have leased. It grows while answers come.
WIDEST_WINDOW = 200
GROWTH = 4
# In a rush, claims need the processor. This is still faster than the bot may tell its winners.
RUSH_WINDOW = 20
# A worker that is stopping waits this long for its calls. One that is cut short is made again.
GRACE_SECONDS = 3

_any_endpoint = signs.any_of(lambda now: [Endpoint.objects.present()])
_any_work = signs.any_of(leasing.signs_of_work)


@dataclass
class Lane:
    """One endpoint's calls, which never wait for those of another endpoint."""

    connections: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CONNECTIONS))
    calls: set[asyncio.Task[None]] = field(default_factory=set)
    results: list[Result] = field(default_factory=list)
    window: int = CONNECTIONS


class Courier:
    def __init__(self) -> None:
        self._lanes: dict[int, Lane] = defaultdict(Lane)
        self._session: aiohttp.ClientSession | None = None
        self._loop = asyncio.new_event_loop()
        # Host names are looked up in threads. One that hangs keeps its thread, so each has its own.
        self._loop.set_default_executor(ThreadPoolExecutor(MAX_ENDPOINTS, "lookup"))
        self.has_endpoints = False

    @property
    def in_flight(self) -> bool:
        return any(lane.calls or lane.results for lane in self._lanes.values())

    def step(self) -> None:
        try:
            self.write_down()
        finally:
            self._start_calls()

    def run_calls(self, seconds: float) -> None:
        self._loop.run_until_complete(asyncio.sleep(seconds))

    def wait_for_calls(self, seconds: float) -> None:
        if calls := self._calls():
            self._loop.run_until_complete(asyncio.wait(calls, timeout=seconds))

    def write_down(self) -> None:
        jobs.for_each("endpoint", list(self._lanes), self._settle)

    def close(self) -> None:
        """End the calls. Their results are left for `write_down`."""
        self.wait_for_calls(GRACE_SECONDS)
        for call in self._calls():
            call.cancel()
        self.wait_for_calls(GRACE_SECONDS)
        if self._session:
            self._loop.run_until_complete(self._session.close())
        self._loop.close()

    def _calls(self) -> list[asyncio.Task[None]]:
        return [call for lane in self._lanes.values() for call in lane.calls]

    def _settle(self, endpoint_id: int) -> None:
        lane = self._lanes[endpoint_id]
        answers = [each.answer for each in lane.results if isinstance(each.answer, Answer)]
        answered = sum(not answer.is_unavailable for answer in answers)
        is_throttled = any(answer.status == HTTPStatus.TOO_MANY_REQUESTS for answer in answers)
        slow_down = is_throttled or answered < len(answers) / 2
        lane.window = CONNECTIONS if slow_down else max(CONNECTIONS, GROWTH * answered)
        if lane.results:
            settle(endpoint_id, lane.results)
            lane.results.clear()

    def _start_calls(self) -> None:
        now = timezone.now()
        if self.has_endpoints and not _any_work(now):
            return
        self.has_endpoints = _any_endpoint(now)
        if self.has_endpoints:
            endpoints = list(Endpoint.objects.present())
            widest = RUSH_WINDOW if rush.is_on() else WIDEST_WINDOW
            feed_end = positions.advance()
            jobs.for_each("endpoint", endpoints, lambda each: self._start(each, widest, feed_end))

    def _start(self, endpoint: Endpoint, widest: int, feed_end: int) -> None:
        lane, now = self._lanes[endpoint.pk], timezone.now()
        widest = CONNECTIONS if endpoint.rests_until else widest
        room = min(lane.window, widest) - len(lane.calls) - len(lane.results)
        if room <= 0:
            return
        # This looks without a lock first, because on SQLite any lock would hold up claims.
        if leasing.is_behind(endpoint, feed_end, now) or leasing.due_for(endpoint, now).exists():
            start_by = time.monotonic() + TURN_SECONDS
            endpoint, attempts = leasing.lease(endpoint.pk, room, feed_end)
            letters = letters_for(endpoint, [attempt.delivery for attempt in attempts])
            for attempt, letter in zip(attempts, letters, strict=True):
                call = self._loop.create_task(self._call(lane, attempt, letter, start_by))
                lane.calls.add(call)
                call.add_done_callback(lane.calls.discard)

    async def _call(
        self, lane: Lane, attempt: DeliveryAttempt, letter: Letter, start_by: float
    ) -> None:
        answer: Answer | Unanswered = Unanswered.NOT_STARTED
        try:
            async with lane.connections:
                if time.monotonic() < start_by and not jobs.stopping.is_set():
                    answer = Unanswered.CUT_SHORT
                    self._session = self._session or wire.new_session()
                    answer = await wire.post(self._session, letter)
        finally:
            lane.results.append(Result(attempt, answer))
