"""Whether a crowd is arriving. Long work then rests, because both want the same processors."""

import time
from collections.abc import Callable

UPDATES_A_SECOND = 100
# In a rush, work is followed by this many times as much rest.
REST_FACTOR = 9
LONGEST_REST_SECONDS = 3.0
# A process that has seen updates pile up assumes for this long that they still do.
REMEMBER_SECONDS = 1.0

# The bot adds a function that says whether so many updates were stored in the last second.
METERS: list[Callable[[int], bool]] = []

_crowded_until = 0.0


def note_crowd() -> None:
    """Say that updates are waiting in this process, before the database can show it."""
    global _crowded_until
    _crowded_until = time.monotonic() + REMEMBER_SECONDS


def is_on(*, ask_database: bool = True) -> bool:
    """Only the database knows of a crowd that other processes are serving."""
    if time.monotonic() < _crowded_until:
        return True
    return ask_database and any(meter(UPDATES_A_SECOND) for meter in METERS)


def rest_after(worked: float) -> float:
    return min(worked * REST_FACTOR, LONGEST_REST_SECONDS)
