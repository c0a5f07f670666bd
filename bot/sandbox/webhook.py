"""Delivery to one webhook, in Telegram's order and with Telegram's retries."""

import asyncio
import ipaddress
import itertools
import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import aiohttp
from yarl import URL

from bot.sandbox.params import SetWebhook
from bot.sandbox.updates import Pending
from bot.sandbox.wire import Json, bad_request
from bot.sandbox.world import World

# Telegram's own figures. Times are in seconds.
MAX_CONNECTIONS = 100
RESPONSE_TIMEOUT = 60
MAX_RETRY_AFTER = 3600
BACKOFF = (0, 2, 4, 8, 16, 32)
LONGEST_BACKOFF = (60, 120)
# How long an update that is to be overtaken waits for the next one of its chat.
OVERTAKING_WAIT = 0.05


def require_loopback(url: str) -> None:
    try:
        parsed = URL(url)
        local = parsed.host == "localhost" or ipaddress.ip_address(parsed.host or "").is_loopback
    except ValueError:
        local = False
    if not local or parsed.scheme not in ("http", "https"):
        raise bad_request("bad webhook: the sandbox delivers only to a loopback HTTP(S) URL")


def backoff(failures: int) -> float:
    return BACKOFF[failures] if failures < len(BACKOFF) else random.uniform(*LONGEST_BACKOFF)


@dataclass
class Outcome:
    delivered: bool
    retry_after: int | None = None


class Webhook:
    """Lives on the server's event loop."""

    def __init__(self, world: World, request: SetWebhook, on_reply: Callable[[bytes], None]):
        self.url = request.url
        self.max_connections = min(max(request.max_connections, 1), MAX_CONNECTIONS)
        self.last_error: Json = {}
        self._world = world
        self._on_reply = on_reply
        self._headers = {"Content-Type": "application/json", "Connection": "keep-alive"}
        if request.secret_token:
            self._headers["X-Telegram-Bot-Api-Secret-Token"] = request.secret_token
        self._lanes: dict[tuple[str, int], deque[Pending]] = {}
        self._waiting_lanes: asyncio.Queue[tuple[str, int]] = asyncio.Queue()
        self._connections = asyncio.Semaphore(self.max_connections)
        self.task = asyncio.create_task(self._run())

    def add(self, entry: Pending) -> None:
        with self._world.lock:
            entry.faults = self._world.faults.for_delivery()
        if entry.lane not in self._lanes:
            self._lanes[entry.lane] = deque()
            self._waiting_lanes.put_nowait(entry.lane)
        self._lanes[entry.lane].append(entry)

    async def _run(self) -> None:
        session = aiohttp.ClientSession(
            # No authority signs a certificate for a loopback address.
            connector=aiohttp.TCPConnector(limit=0, ssl=False),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=self._headers,
            skip_auto_headers=("User-Agent", "Accept"),
            timeout=aiohttp.ClientTimeout(total=RESPONSE_TIMEOUT),
        )
        async with session, asyncio.TaskGroup() as workers:
            # Telegram works on this many queues at once, so that many stuck ones stop the bot.
            for _ in range(2 * self.max_connections):
                workers.create_task(self._work(session))

    async def _work(self, session: aiohttp.ClientSession) -> None:
        while True:
            key = await self._waiting_lanes.get()
            lane = self._lanes[key]
            entry = lane.popleft()
            if "reorder" in entry.faults:
                if not lane:
                    await asyncio.sleep(OVERTAKING_WAIT)
                if lane and self._strikes("reorder", entry):
                    await self._deliver(session, lane.popleft())
            await self._deliver(session, entry)
            if lane:
                self._waiting_lanes.put_nowait(key)
            else:
                del self._lanes[key]

    async def _deliver(self, session: aiohttp.ClientSession, entry: Pending) -> None:
        world = self._world
        for failures in itertools.count():
            if time.monotonic() > entry.expires_at:
                break
            async with self._connections:
                outcome = await self._attempt(session, entry)
            if outcome.delivered:
                with world.lock:
                    world.updates.acknowledge(entry)
                return
            wait = backoff(failures) if outcome.retry_after is None else outcome.retry_after
            if time.monotonic() + wait * world.retry_scale > entry.expires_at:
                break
            await asyncio.sleep(wait * world.retry_scale)
        with world.lock:
            world.updates.drop(entry)

    async def _attempt(self, session: aiohttp.ClientSession, entry: Pending) -> Outcome:
        if self._strikes("overlap", entry):
            twins = await asyncio.gather(self._post(session, entry), self._post(session, entry))
            outcome = max(twins, key=lambda twin: twin.delivered)
        else:
            outcome = await self._post(session, entry)
        if outcome.delivered and self._strikes("duplicate", entry):
            await self._post(session, entry)
        return outcome

    async def _post(self, session: aiohttp.ClientSession, entry: Pending) -> Outcome:
        try:
            async with session.post(self.url, data=entry.body, allow_redirects=False) as response:
                body = await response.read()
        except TimeoutError:
            return self._failed("Read timeout expired")
        except aiohttp.ClientConnectorError:
            return self._failed("Connection refused")
        except aiohttp.ClientError:
            return self._failed("Connection reset by peer")
        if not 200 <= response.status < 300:
            asked = response.headers.get("Retry-After", "")
            return self._failed(
                f"Wrong response from the webhook: {response.status} {response.reason}",
                min(int(asked), MAX_RETRY_AFTER) if asked.isdecimal() else None,
            )
        if self._strikes("lose_response", entry):
            return self._failed("Read timeout expired")
        if body:
            self._on_reply(body)
        return Outcome(delivered=True)

    def _failed(self, reason: str, retry_after: int | None = None) -> Outcome:
        self.last_error = {"last_error_date": int(time.time()), "last_error_message": reason}
        return Outcome(delivered=False, retry_after=retry_after)

    def _strikes(self, fault: str, entry: Pending) -> bool:
        """Spend and count a fault that was drawn for this update."""
        if fault not in entry.faults:
            return False
        entry.faults.remove(fault)
        with self._world.lock:
            self._world.faults.counts[fault] += 1
        return True
