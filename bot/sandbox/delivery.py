"""The two ways in which a bot gets its updates, of which one works at a time."""

import asyncio
import json
import math
import time
from collections.abc import Callable

from bot.sandbox.params import GetUpdates, SetWebhook, parse
from bot.sandbox.updates import Pending
from bot.sandbox.webhook import Webhook, require_loopback
from bot.sandbox.wire import Json, Refusal, too_many_requests
from bot.sandbox.world import World

# Telegram's own figures.
MAX_POLL_SECONDS = 50
MAX_BATCH = 100
MAX_OFFSET_PAST_TAIL = 10
SECONDS_BETWEEN_SET_WEBHOOKS = 1
# A poll that repeats an offset this soon waits at least as long, and this soon gets one update.
REPEAT_WAITS_SECONDS = 3
REPEAT_GETS_ONE_SECONDS = 0.5

WEBHOOK_IS_ACTIVE = (
    "Conflict: can't use getUpdates method while webhook is active; "
    "use deleteWebhook to delete the webhook first"
)
OTHER_POLLER = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


class Delivery:
    """Lives on the server's event loop. Its plain methods need the world's lock."""

    def __init__(self, world: World, on_reply: Callable[[bytes], None]) -> None:
        self.webhook: Webhook | None = None
        self._world = world
        self._on_reply = on_reply
        self._webhook_set_at = -math.inf
        self._last_offset, self._last_poll_at = 0, -math.inf
        # The waiting getUpdates call. Its result is the conflict that ended the wait, if any.
        self._poll: asyncio.Future[str | None] | None = None

    def set_webhook(self, params: Json) -> bool:
        request = parse(params, SetWebhook)
        if request.url:
            require_loopback(request.url)
            too_soon = time.monotonic() - self._webhook_set_at < SECONDS_BETWEEN_SET_WEBHOOKS
            if too_soon and self._world.flood.enabled:
                raise too_many_requests(SECONDS_BETWEEN_SET_WEBHOOKS)
        updates = self._world.updates
        updates.allow(request.allowed_updates)
        if request.drop_pending_updates:
            updates.drop_all_but(0)
        if self.webhook:
            self.webhook.task.cancel()
            self.webhook = updates.listener = None
        if request.url:
            self._webhook_set_at = time.monotonic()
            self._wake_poll("Conflict: terminated by setWebhook request")
            self.webhook = Webhook(self._world, request, self._on_reply)
            for entry in updates.pending:
                self.webhook.add(entry)
            self._listen(self.webhook.add)
        return True

    def delete_webhook(self, params: Json) -> bool:
        return self.set_webhook(params | {"url": ""})

    def get_webhook_info(self, params: Json) -> Json:
        updates = self._world.updates
        info = {
            "url": self.webhook.url if self.webhook else "",
            "has_custom_certificate": False,
            "pending_update_count": len(updates.pending),
        }
        if self.webhook:
            info |= {"max_connections": self.webhook.max_connections, **self.webhook.last_error}
        if updates.allowed:
            info["allowed_updates"] = updates.allowed
        return info

    async def get_updates(self, params: Json, connected: Callable[[], bool]) -> list[Json]:
        request = parse(params, GetUpdates)
        self._slow_a_repeat(request)
        limit = min(max(request.limit, 1), MAX_BATCH)
        with self._world.lock:
            if self.webhook:
                raise Refusal(409, WEBHOOK_IS_ACTIVE)
            self._world.updates.allow(request.allowed_updates)
            self._confirm(request.offset)
            batch = self._batch(limit)
            if batch or request.timeout <= 0:
                return batch
            self._wake_poll(OTHER_POLLER)
            poll = self._poll = asyncio.get_running_loop().create_future()
            self._listen(self._wake_on_update)
        await asyncio.wait([poll], timeout=min(request.timeout, MAX_POLL_SECONDS))
        if poll.done() and (conflict := poll.result()):
            raise Refusal(409, conflict)
        with self._world.lock:
            return self._batch(limit) if connected() else []

    def close(self) -> None:
        self.webhook = self._poll = self._world.updates.listener = None

    def _slow_a_repeat(self, request: GetUpdates) -> None:
        now = time.monotonic()
        if self._world.flood.enabled and request.offset == self._last_offset:
            if now - self._last_poll_at < REPEAT_WAITS_SECONDS:
                request.timeout = max(request.timeout, REPEAT_WAITS_SECONDS)
            if now - self._last_poll_at < REPEAT_GETS_ONE_SECONDS:
                request.limit = 1
        self._last_offset, self._last_poll_at = request.offset, now

    def _listen(self, callback: Callable[[Pending], None]) -> None:
        loop = asyncio.get_running_loop()
        self._world.updates.listener = lambda entry: loop.call_soon_threadsafe(callback, entry)

    def _wake_on_update(self, entry: Pending) -> None:
        # This runs a moment after the update was queued, when a poll may have confirmed it already.
        if entry in self._world.updates.pending:
            self._wake_poll(None)

    def _wake_poll(self, conflict: str | None) -> None:
        if self._poll and not self._poll.done():
            self._poll.set_result(conflict)

    def _confirm(self, offset: int) -> None:
        updates = self._world.updates
        if offset < 0:
            updates.drop_all_but(-offset)
        elif offset <= updates.last_id + 1 + MAX_OFFSET_PAST_TAIL:
            confirmed = []
            for entry in updates.pending:
                if entry.id < offset and (entry.polled or not entry.late):
                    confirmed.append(entry)
                elif not entry.polled:
                    break
            for entry in confirmed:
                updates.acknowledge(entry)

    def _batch(self, limit: int) -> list[Json]:
        updates, now = self._world.updates, time.monotonic()
        batch: list[Pending] = []
        expired: list[Pending] = []
        for entry in updates.pending:
            if len(batch) == limit:
                break
            (expired if entry.expires_at < now else batch).append(entry)
        for entry in expired:
            updates.drop(entry)
        for entry in batch:
            entry.polled = True
        # A client takes its next offset from the last update, so a redelivered one must sort first.
        return [json.loads(entry.body) for entry in sorted(batch, key=lambda entry: entry.id)]
