"""Doing long work a chunk at a time, with rests in which claims get the database."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import TypeVar

from django.db import connection

from pools.kit import jobs, rush

T = TypeVar("T")

# SQLite keeps no queue for its one write lock. Whoever waits for it tries again at least this
# often, so a rest of this length is sure to let them in.
SQLITE_RETRY_SECONDS = 0.1


def split(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def paced(chunks: Iterable[T], *, urgent: bool = False) -> Iterator[T]:
    """Yield every chunk, and rest between two according to how long the caller took.

    Urgent work is what people are waiting for, so it does not slow down in a rush.
    """
    began = None
    for chunk in chunks:
        if began is not None:
            jobs.stopping.wait(_rest_after(time.monotonic() - began, urgent))
        began = time.monotonic()
        yield chunk


def run(step: Callable[[], object], seconds: float = math.inf, *, urgent: bool = False) -> None:
    """Call `step` until it returns something false, the time is up or the process is stopping.

    Each step must commit its own progress, because whoever goes on may be another process.
    """
    until = time.monotonic() + seconds
    for number in paced(count(), urgent=urgent):
        if jobs.stopping.is_set() or (number and time.monotonic() >= until) or not step():
            return


def _rest_after(worked: float, urgent: bool) -> float:
    usual = min(worked, SQLITE_RETRY_SECONDS) if connection.vendor == "sqlite" else 0
    return max(usual, rush.rest_after(worked)) if not urgent and rush.is_on() else usual
