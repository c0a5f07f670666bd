"""Long work rests while a crowd is being served, since both want the same processors."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

from django.dispatch import Signal

# In a rush, work is followed by this many times as much rest.
REST_FACTOR = 9
LONGEST_REST_SECONDS = 3.0
# In this process, a rush counts as over this long after its last sign.
RUSH_SECONDS = 1.0
# Handing one piece to the server costs as much as making it.
PIECES_A_BLOCK = 200
# Whoever has the turn may be waiting for the database. After this long, the next goes beside them.
PATIENCE_SECONDS = 5.0

# A receiver returns whether a crowd is arriving, at whichever process.
rush_asked = Signal()

_turn = threading.Lock()
_rush_until = 0.0


def rest_after(worked: float, usually: float) -> float:
    """The seconds for which background work rests, after a step that took so many."""
    is_rush = any(answer for _, answer in rush_asked.send(None))
    return max(usually, _rest_for(worked)) if is_rush else usually


def note_rush() -> None:
    """For this process's downloads, which share its one core with intake and must yield at once."""
    global _rush_until
    _rush_until = time.monotonic() + RUSH_SECONDS


def giving_way(pieces: Iterable[str]) -> Iterator[str]:
    """The same text in blocks. No turn is held while one is on its way to the reader."""
    remaining = iter(pieces)
    while True:
        with _taking_a_turn():
            block = list(islice(remaining, PIECES_A_BLOCK))
        if not block:
            return
        yield "".join(block)


@contextmanager
def _taking_a_turn() -> Iterator[None]:
    with ExitStack() as stack:
        if _turn.acquire(timeout=PATIENCE_SECONDS):
            stack.callback(_turn.release)
        began = time.thread_time()
        yield
        if time.monotonic() < _rush_until:
            time.sleep(_rest_for(time.thread_time() - began))


def _rest_for(worked: float) -> float:
    return min(worked * REST_FACTOR, LONGEST_REST_SECONDS)
