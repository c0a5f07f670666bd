"""The forwarder: lease, hand over, carry out the reply, settle. Any number may run."""

import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from bot.beside import queue, wire
from bot.beside.models import Forward
from bot.telegram import client
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit import signs

# Telegram opens this many connections to a webhook by default. Checkouts get as many again.
MAX_IN_FLIGHT = 40
# After this many failures in a row, only one update a second is sent, to see if it is back.
OUTAGE_AFTER = 20
PROBE_SECONDS = 1.0
TEND_SECONDS = queue.LEASE.total_seconds() / 5
# The method in the other bot's reply is tried for this long, while it surely has had no effect.
REPLY_PATIENCE = 30.0

_any_is_pending = signs.any_of(lambda now: [queue.pending()])


@dataclass(slots=True, eq=False)
class _Trip:
    row: Forward
    handover: Future[wire.Handover]
    reply: Future[Outcome] | None = None
    reply_by: float = 0.0


class Forwarder:
    def __init__(self) -> None:
        self._trips: list[_Trip] = []
        self._down_in_a_row = 0
        self._next_probe = self._next_tending = 0.0

    @property
    def in_flight(self) -> list[Future[Any]]:
        return [trip.reply or trip.handover for trip in self._trips]

    def step(self) -> None:
        """Write down what has ended, and start what is due."""
        if not self._trips and not _any_is_pending(timezone.now()):
            return
        self.settle_ended()
        if time.monotonic() >= self._next_tending:
            queue.renew([trip.row for trip in self._trips])
            queue.lapse()
            queue.mark_backlogs()
            self._next_tending = time.monotonic() + TEND_SECONDS
        checkouts = sum(trip.row.kind == queue.CHECKOUT for trip in self._trips)
        room = self._room(len(self._trips) - checkouts)
        for row in queue.lease(room, MAX_IN_FLIGHT - checkouts):
            self._trips.append(_Trip(row, _waking(wire.hand_over(bytes(row.body)))))
            self._next_probe = time.monotonic() + PROBE_SECONDS

    def settle_ended(self) -> None:
        """If the database is away this raises, and what has ended is kept for the next step."""
        handed = [trip for trip in self._trips if not trip.reply and trip.handover.done()]
        # This comes before any write, because someone may be waiting at a checkout.
        for trip in handed:
            if trip.handover.result().call:
                trip.reply_by = time.time() + REPLY_PATIENCE
                self._call(trip)
        plain = []
        for trip in handed:
            handover = trip.handover.result()
            self._down_in_a_row = self._down_in_a_row + 1 if handover.is_down else 0
            if handover.call:
                queue.note_replying(trip.row)
            elif handover.error:
                queue.note_failure(trip.row, handover.error, handover.retry_after)
                self._trips.remove(trip)
            elif handover.flaw:
                queue.note_delivered([trip.row], handover.flaw)
                self._trips.remove(trip)
            else:
                plain.append(trip)
        queue.note_delivered([trip.row for trip in plain])
        self._trips = [trip for trip in self._trips if trip not in plain]
        for trip in list(self._trips):
            if trip.reply and trip.reply.done():
                self._settle_reply(trip, trip.reply.result())

    def _room(self, taken: int) -> int:
        room = MAX_IN_FLIGHT - taken
        if self._down_in_a_row < OUTAGE_AFTER:
            return room
        return min(room, 1) if time.monotonic() >= self._next_probe else 0

    def _call(self, trip: _Trip, not_before: float = 0.0) -> None:
        call = trip.handover.result().call
        assert call
        trip.reply = _waking(client.submit(call.method, call.params, not_before=not_before))

    def _settle_reply(self, trip: _Trip, outcome: Outcome) -> None:
        again_at = time.time() + (outcome.retry_after or 1)
        if outcome.verdict in (Verdict.UNREACHABLE, Verdict.FLOODED) and again_at < trip.reply_by:
            self._call(trip, again_at)
            return
        call = trip.handover.result().call
        assert call
        doubt = "unknown" if outcome.verdict is Verdict.UNKNOWN else "failed"
        result = "done" if outcome.ok else f"{doubt}: {outcome.error}"
        queue.note_delivered([trip.row], f"{call.method}: {result}")
        self._trips.remove(trip)


def _waking(future: Future[Any]) -> Future[Any]:
    future.add_done_callback(lambda _: queue.wake.set())
    return future
