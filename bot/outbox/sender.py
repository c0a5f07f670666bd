"""The sender: lease, call, settle. No transaction is open while a call is in flight."""

import time
from concurrent.futures import Future
from typing import Any

from django.conf import settings

from bot.models import Attempt, Message
from bot.outbox import attachments, failures, kinds, pacing, plainer, settling
from bot.outbox.departures import Departure
from bot.telegram import client
from bot.telegram.forms import without_bot_preview
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit.errors import is_transient

# Enough for 1,000 calls a second at 400 ms each, and well under Telegram's 1,000 open requests.
MAX_IN_FLIGHT = 400
# Half of `pacing.HORIZON`, so the next departures are leased before the last ones are used up.
STEP_SECONDS = 0.06
# So many unknown outcomes in a row are an outage, which must not make the whole queue unknown.
OUTAGE_AFTER = 50


class Sender:
    def __init__(self) -> None:
        self.in_flight: dict[Future[Outcome], Attempt] = {}
        self._departures: dict[Future[Outcome], Departure] = {}
        self._unknown_in_a_row = 0

    def step(self) -> None:
        """Write down the calls that have ended, and start those that are due to depart."""
        self.settle_ended()
        self._rebook_missed()
        if settings.TELEGRAM_BOT_TOKEN:
            for attempt in pacing.lease(MAX_IN_FLIGHT - len(self.in_flight)):
                departure = Departure(attempt)
                call = _start(departure)
                self.in_flight[call], self._departures[call] = attempt, departure

    def settle_ended(self) -> None:
        calls = [call for call in self.in_flight if call.done()]
        if not calls:
            return
        # If the database is away this raises, and the answers are kept for the next step.
        ended = [(self.in_flight[call], _outcome(call, self.in_flight[call])) for call in calls]
        settling.settle(ended)
        for call, (_, outcome) in zip(calls, ended, strict=True):
            del self.in_flight[call]
            self._departures.pop(call, None)
            unknown = outcome.verdict is Verdict.UNKNOWN
            self._unknown_in_a_row = self._unknown_in_a_row + 1 if unknown else 0
        if self._unknown_in_a_row >= OUTAGE_AFTER:
            pacing.hold_back(outcome)

    def finish(self) -> None:
        """Wait for the calls in flight, and start no more."""
        while self.in_flight:
            time.sleep(STEP_SECONDS)
            self.settle_ended()
            self._rebook_missed()

    def _rebook_missed(self) -> None:
        if missed := [departure for departure in self._departures.values() if departure.is_missed]:
            pacing.rebook(missed)
            for departure in missed:
                departure.release()


class _NotStarted(Future[Outcome]):
    """Stands in for a call that Dibs failed to start."""

    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.set_exception(error)


def _start(departure: Departure) -> Future[Outcome]:
    attempt = departure.attempt
    try:
        return client.submit(
            attempt.message.method,
            _params(attempt),
            not_before=attempt.started_at.timestamp(),
            when_connected=departure.wait_if_late,
        )
    except Exception as error:
        return _NotStarted(error)


def _outcome(call: Future[Outcome], attempt: Attempt) -> Outcome:
    try:
        return call.result()
    except Exception as error:
        if isinstance(call, _NotStarted) and is_transient(error):
            return Outcome(Verdict.UNREACHABLE, error="The database was away as the call began.")
        verdict = Verdict.REFUSED if isinstance(call, _NotStarted) else Verdict.UNKNOWN
        return Outcome(verdict, error=failures.report(f"message {attempt.message_id}", error))


def _params(attempt: Attempt) -> dict[str, Any]:
    message = attempt.message
    if message.kind == Message.Kind.TIDY:
        return {"chat_id": message.chat_id, "message_id": message.edited_id}
    content = attachments.with_attachment(plainer.content_to_send(message))
    return without_bot_preview(kinds.handler_of(message).call_params(attempt, content))
