"""Sharing the rate among the lines of the queue, so that none waits for another to empty.

This is start-time fair queueing. Each departure puts its line back by the inverse of its weight,
and the line that is least far back goes next. One that has been idle is not back at all.
"""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bot.models import Message

Priority = Message.Priority

# In order of urgency, which breaks ties.
WEIGHTS: dict[int, int] = {
    Priority.POST: 2,
    Priority.NEWS: 8,
    Priority.REPLY: 4,
    Priority.TIDY: 1,
    Priority.BROADCAST: 1,
}
URGENCY = {priority: place for place, priority in enumerate(WEIGHTS)}


class QueueLine(NamedTuple):
    priority: int
    # This is `Message.line`, or the number of a bulk line.
    number: int

    @property
    def key(self) -> str:
        return f"{self.priority}:{self.number}"

    @property
    def stride(self) -> float:
        return 1 / WEIGHTS[self.priority]


class Shares:
    def __init__(self, setbacks: dict[str, float]) -> None:
        self._setbacks = dict(setbacks)
        self._front = 0.0

    def allot(self, lines: Iterable[QueueLine], departures: int) -> dict[QueueLine, int]:
        """How many departures each line would get if none ran out, with the earliest first."""
        turns = sorted((self._start(line), URGENCY[line.priority], line) for line in lines)
        allotted: Counter[QueueLine] = Counter()
        for _ in range(departures if turns else 0):
            start, urgency, line = turns[0]
            allotted[line] += 1
            heapq.heapreplace(turns, (start + line.stride, urgency, line))
        return allotted

    def charge(self, used: dict[QueueLine, int]) -> None:
        last_starts = {line: self._start(line) + (n - 1) * line.stride for line, n in used.items()}
        self._setbacks |= {line.key: start + line.stride for line, start in last_starts.items()}
        self._front = max([self._front, *last_starts.values()])

    def setbacks(self) -> dict[str, float]:
        return {key: at - self._front for key, at in self._setbacks.items() if at > self._front}

    def _start(self, line: QueueLine) -> float:
        return max(self._setbacks.get(line.key, 0.0), self._front)
