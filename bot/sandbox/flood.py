"""Flood limits, after the figures in Telegram's FAQ."""

import math
import time
from collections import deque

from bot.sandbox.chats import Chat
from bot.sandbox.wire import too_many_requests

# Telegram's published limits.
PAID_RATE = 1000
PRIVATE_RATE = 1
GROUP_MESSAGES_A_MINUTE = 20
# Telegram tolerates "short bursts" and gives no figure. These allow for jitter and no more.
BURST_SECONDS = 0.25
MIN_BURST = 3


class Bucket:
    def __init__(self, rate: float) -> None:
        self.interval = 1 / rate
        self.slack = (max(MIN_BURST, rate * BURST_SECONDS) - 1) * self.interval
        self.full_at = -math.inf

    def wait(self, now: float) -> float:
        return self.full_at - self.slack - now

    def spend(self, now: float) -> None:
        self.full_at = max(self.full_at, now) + self.interval


class MinuteWindow:
    def __init__(self, size: int) -> None:
        self.sent = deque([-math.inf] * size, maxlen=size)

    def wait(self, now: float) -> float:
        return self.sent[0] + 60 - now

    def spend(self, now: float) -> None:
        self.sent.append(now)


class FloodLimits:
    def __init__(self, enabled: bool, rate: float) -> None:
        self.enabled = enabled
        self._free = Bucket(rate)
        self._paid = Bucket(PAID_RATE)
        self._chats: dict[int, Bucket | MinuteWindow] = {}

    def admit(self, chat: Chat, paid: bool) -> None:
        """Count one message, or refuse it with a 429. A refused message costs nothing."""
        if not self.enabled:
            return
        if chat.id not in self._chats:
            self._chats[chat.id] = (
                Bucket(PRIVATE_RATE) if chat.private else MinuteWindow(GROUP_MESSAGES_A_MINUTE)
            )
        limits = (self._paid if paid else self._free, self._chats[chat.id])
        now = time.monotonic()
        wait = max(limit.wait(now) for limit in limits)
        if wait > 0:
            raise too_many_requests(math.ceil(wait))
        for limit in limits:
            limit.spend(now)
