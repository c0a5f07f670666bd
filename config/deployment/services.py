"""The background work that never pauses for long: sending, delivering webhooks and forwarding.

Each has calls in flight from one step to the next, so it has a thread of its own, in which
`background.py` runs it.
"""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass

from bot.beside import queue
from bot.outbox import sender
from pools.kit.jobs import stopping
from pools.kit.reserving import give_back

AFTER_FAILURE_SECONDS = 1.0
# How often the forwarder looks for updates that another process has stored.
LOOK_SECONDS = 0.5
# This is less than the web server gives a process to end. What is cut off is forwarded again.
FINISH_SECONDS = 2.0


@dataclass(frozen=True)
class Service:
    step: Callable[[], object]
    # Waits for the next step. It is told how long the last one took, and whether it failed.
    rest: Callable[[float, bool], object]
    # Ends the calls in flight. If it raises, it is tried again so many times.
    finish: Callable[[], object] = lambda: None
    finish_retries: int = 0


def sending() -> Service:
    outbox = sender.Sender()

    def rest(took: float, failed: bool) -> None:
        stopping.wait((AFTER_FAILURE_SECONDS if failed else sender.STEP_SECONDS) - took)

    # If the database stays away for all the retries, the messages in flight become unknown.
    return Service(outbox.step, rest, outbox.finish, finish_retries=9)


def delivering() -> Service:
    # Loading aiohttp would take a fifth of the time of every command.
    from pools.webhooks.courier import STEP_SECONDS, Courier

    courier = Courier()

    def rest(took: float, failed: bool) -> None:
        if courier.in_flight:
            courier.run_calls(STEP_SECONDS)
        else:
            give_back()
            stopping.wait(STEP_SECONDS * (1 if courier.has_endpoints else 2))
            # This lets it notice the connections that the other side has closed meanwhile.
            courier.run_calls(0)

    def finish() -> None:
        courier.close()
        # If the database is away, the leases run out and the calls are made again.
        courier.write_down()

    return Service(courier.step, rest, finish)


def forwarding() -> Service:
    """The process that stores an update also forwards it, so a checkout waits for no worker."""
    from bot.beside.forwarder import Forwarder

    forwarder = Forwarder()

    def step() -> None:
        queue.wake.clear()
        forwarder.step()

    def rest(took: float, failed: bool) -> None:
        if failed:
            stopping.wait(LOOK_SECONDS)
        if not queue.wake.is_set() and not forwarder.in_flight:
            give_back()
        queue.wake.wait(LOOK_SECONDS)

    def finish() -> None:
        deadline = time.monotonic() + FINISH_SECONDS
        while forwarder.in_flight and (left := deadline - time.monotonic()) > 0:
            wait(forwarder.in_flight, left, FIRST_COMPLETED)
            forwarder.settle_ended()

    return Service(step, rest, finish)
