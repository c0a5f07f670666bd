"""Values that a process remembers for a few seconds, so that a crowd reads each only once.

Django's own cache pickles every value, which costs too much for what each message needs.
"""

import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class TimedCache(Generic[Value]):
    """It takes no lock, so threads that miss together each load the value."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._entries: dict[Hashable, tuple[float, Value]] = {}

    def get(self, load: Callable[[], Value], key: Hashable = None) -> Value:
        # A load that `clear` overtakes then writes to the old entries, and is forgotten with them.
        entries, now = self._entries, time.monotonic()
        if key not in entries or now - entries[key][0] >= self.seconds:
            entries[key] = (now, load())
        return entries[key][1]

    def clear(self) -> None:
        self._entries = {}
