"""A worker's thread for outgoing webhooks. It needs no broker, and shares nothing with sending."""

import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import connection
from django.db.models import Max

from bot.models import Chore, SeenUpdate
from pools.kit.jobs import stopping

JOB = "deliver webhooks"
RUSH_UPDATES_A_SECOND = 200


class RushMeter:
    """Whether a crowd needs the processor, by the updates that were stored since the last call."""

    def __init__(self) -> None:
        self._newest: int | None = None
        self._asked_at = 0.0

    def __call__(self) -> bool:
        newest, now = SeenUpdate.objects.aggregate(id=Max("pk", default=0))["id"], time.monotonic()
        stored = 0 if self._newest is None else newest - self._newest
        is_rush = stored > RUSH_UPDATES_A_SECOND * (now - self._asked_at)
        self._newest, self._asked_at = newest, now
        return bool(is_rush)


def deliver(attempt: Callable[[Callable[[], object]], str]) -> None:
    """`attempt` runs a step, and returns why it failed."""
    # Loading aiohttp takes a fifth of a command's time.
    from pools.webhooks.courier import STEP_SECONDS, Courier

    courier = Courier(RushMeter())
    # Unknown at first: a worker before this one may have left a failure.
    shown = None
    while not stopping.is_set() and threading.main_thread().is_alive():
        error = attempt(courier.step)
        if error != shown and not attempt(partial(_show, error)):
            shown = error
        if courier.in_flight:
            courier.run_calls(STEP_SECONDS)
        else:
            stopping.wait(STEP_SECONDS * (1 if courier.has_endpoints else 2))
            # Lets it notice the connections that the other side has closed meanwhile.
            courier.run_calls(0)
    courier.close()
    # If the database is away, the leases run out and the calls are made again.
    attempt(courier.write_down)
    connection.close()


def _show(error: str) -> None:
    if error:
        Chore.show_failure(JOB, error)
    else:
        Chore.objects.filter(pk=JOB).delete()
