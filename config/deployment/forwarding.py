"""The thread that hands updates on to the other bot.

The process that stores an update also forwards it, so that a checkout waits for no worker or
broker. Every other process that stays up takes what is left.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait

from django.db import connection

from bot.beside import queue
from pools.kit.jobs import stopping

LOOK_SECONDS = 0.5
# Less than the web server gives a worker to end. What is cut off is handed over again.
FINISH_SECONDS = 2.0


def forward(attempt: Callable[[Callable[[], object]], str]) -> None:
    """`attempt` runs a step, and returns why it failed."""
    # Loading aiohttp takes a fifth of a command's time.
    from bot.beside.forwarder import Forwarder

    forwarder = Forwarder()
    # A web server's worker is not told that it is stopping: its main thread just ends.
    while not stopping.is_set() and threading.main_thread().is_alive():
        queue.wake.clear()
        if attempt(forwarder.step):
            stopping.wait(LOOK_SECONDS)
        # The web server's requests draw on the same few connections.
        if not queue.wake.is_set() and not forwarder.in_flight:
            connection.close()
        queue.wake.wait(LOOK_SECONDS)
    deadline = time.monotonic() + FINISH_SECONDS
    while forwarder.in_flight and (left := deadline - time.monotonic()) > 0:
        wait(forwarder.in_flight, left, FIRST_COMPLETED)
        if attempt(forwarder.settle_ended):
            break
    connection.close()
