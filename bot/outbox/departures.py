"""A call that has missed its departure waits for a new one, or it would crowd later calls."""

import asyncio
import time
from concurrent.futures import Future
from datetime import timedelta

from bot.models import Attempt

# Calls that are this late bunch up by a tenth of a second's rate, which Telegram tolerates.
TOLERANCE_SECONDS = 0.1
# Each miss doubles the notice of the next departure, so that a slow machine still sends.
FIRST_NOTICE = timedelta(milliseconds=25)
LONGEST_NOTICE = timedelta(seconds=2)


class Departure:
    """The sender's thread books a new time here, while the call waits on the event loop."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.notice = FIRST_NOTICE
        self._rebooked: Future[None] | None = None

    @property
    def is_missed(self) -> bool:
        return bool(self._rebooked and not self._rebooked.done())

    async def wait_if_late(self) -> None:
        """Awaited once the call has its connection, and before it writes anything."""
        while time.time() - self.attempt.started_at.timestamp() > TOLERANCE_SECONDS:
            self._rebooked = Future()
            # Shielded, so that a timeout cannot cancel the future as the sender resolves it.
            await asyncio.shield(asyncio.wrap_future(self._rebooked))
            await asyncio.sleep(self.attempt.started_at.timestamp() - time.time())

    def release(self) -> None:
        """Let the call go on, now that its attempt has a new `started_at`."""
        assert self._rebooked
        self.notice = min(2 * self.notice, LONGEST_NOTICE)
        self._rebooked.set_result(None)
