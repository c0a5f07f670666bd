"""Updates that have met a busy lock. They wait here, holding none, while others go on."""

import math
import time
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class HeldUp(Generic[T]):
    """Those in one lane are tried again together, and in the order in which they came."""

    def __init__(self, lane_of: Callable[[T], Hashable]) -> None:
        self._lane_of = lane_of
        self._waiting: dict[Hashable, list[T]] = {}
        self._due_at: dict[Hashable, float] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, items: Iterable[T], pause: float) -> None:
        for item in items:
            lane = self._lane_of(item)
            self._waiting.setdefault(lane, []).append(item)
            self._due_at.setdefault(lane, time.monotonic() + pause)

    def keep_back(self, items: Iterable[T]) -> list[T]:
        """Add those whose lane is held up already, and return the others."""
        others: list[T] = []
        for item in items:
            self._waiting.get(self._lane_of(item), others).append(item)
        return others

    def seconds_until_due(self) -> float:
        return max(min(self._due_at.values(), default=math.inf) - time.monotonic(), 0.0)

    def take_due(self) -> list[T]:
        if self.seconds_until_due():
            return []
        lane = min(self._due_at, key=self._due_at.__getitem__)
        del self._due_at[lane]
        return self._waiting.pop(lane)
