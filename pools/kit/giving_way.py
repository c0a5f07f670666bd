"""Making a download in the web server without slowing the claims that it also serves."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice

from pools.kit import rush

# Pieces are joined into blocks, because handing one to the server costs as much as making it.
PIECES_A_BLOCK = 200
# Downloads take turns. The one whose turn it is may be waiting for the database, so after this long
# the next goes ahead as well.
PATIENCE_SECONDS = 5.0


_turn = threading.Lock()


def giving_way(pieces: Iterable[str]) -> Iterator[str]:
    """Yield the same text in blocks. A slow reader does not keep other downloads waiting."""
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
        # A download competes for this process's one core, so only a crowd here matters.
        if rush.is_on(ask_database=False):
            time.sleep(rush.rest_after(time.thread_time() - began))
