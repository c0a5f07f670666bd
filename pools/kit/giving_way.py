"""A server process runs Python on one core, so long downloads rest while it serves a crowd."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

# Of a process's time in a rush, for all its downloads together.
SHARE = 0.1
# A rush counts as over this long after its last sign.
RUSH_SECONDS = 1.0
# Handing one piece to the server costs as much as making it.
PIECES_A_BLOCK = 200
# Whoever has the turn may be waiting for the database. After this long, the next goes beside them.
PATIENCE_SECONDS = 5.0

_turn = threading.Lock()
_rush_until = 0.0


def note_rush() -> None:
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
            time.sleep((time.thread_time() - began) * (1 - SHARE) / SHARE)
