"""The sender: lease, call, settle. No transaction is open while a call is in flight."""

import time
from concurrent.futures import Future
from typing import Any

from django.conf import settings

from bot.models import Attempt, Message
from bot.outbox import pacing, settling
from bot.telegram import client
from bot.telegram.outcomes import Outcome, Verdict

# Enough for 1,000 calls a second at 400 ms each, and well under Telegram's 1,000 open requests.
MAX_IN_FLIGHT = 400
# Half of `pacing.HORIZON`, so the next turns are leased before the last ones are used up.
STEP_SECONDS = 0.06
# So many unknown outcomes in a row are an outage, which must not turn the whole queue unknown.
OUTAGE_AFTER = 50


class Sender:
    def __init__(self) -> None:
        self.in_flight: dict[Future[Outcome], Attempt] = {}
        self._unknown_in_a_row = 0

    def step(self) -> None:
        """Write down the calls that have ended, and start those whose turn has come."""
        self.settle_ended()
        if settings.TELEGRAM_BOT_TOKEN:
            for attempt in pacing.lease(MAX_IN_FLIGHT - len(self.in_flight)):
                message, turn = attempt.message, attempt.started_at.timestamp()
                call = client.submit(message.method, _params(message), not_before=turn)
                self.in_flight[call] = attempt

    def settle_ended(self) -> None:
        ended = [call for call in self.in_flight if call.done()]
        if ended:
            # If the database is away this raises, and the answers are kept for the next step.
            settling.settle([(self.in_flight[call], call.result()) for call in ended])
        for call in ended:
            del self.in_flight[call]
            unknown = call.result().verdict is Verdict.UNKNOWN
            self._unknown_in_a_row = self._unknown_in_a_row + 1 if unknown else 0
        if ended and self._unknown_in_a_row >= OUTAGE_AFTER:
            pacing.hold_back(ended[-1].result())

    def finish(self) -> None:
        """Wait for the calls in flight, and start no more."""
        while self.in_flight:
            time.sleep(STEP_SECONDS)
            self.settle_ended()


def _params(message: Message) -> dict[str, Any]:
    if message.kind == Message.Kind.REFUND:
        return message.content
    if message.kind == Message.Kind.TIDY:
        return {"chat_id": message.chat_id, **message.params, "message_id": message.edited_id}
    paid = {"allow_paid_broadcast": True} if message.broadcast and message.broadcast.paid else {}
    return {"chat_id": message.chat_id, **message.content, **paid}
