from collections.abc import Sequence
from typing import Any

from bot.claims.extensions import Extension
from bot.models import Message
from bot.outbox import kinds
from bot.outbox.queue import enqueue
from bot.payments.notices import refund_call, refund_notice
from bot.payments.sending import RefundHandler
from bot.telegram.markup import Text
from pools import ledger
from pools.models import Event

kinds.register(RefundHandler(), Message.Kind.REFUND)


class Refunds(Extension):
    def notice(self, event: Event) -> Text | None:
        return refund_notice(event) if event.payment else None


def queue_refunds(events: Sequence[Event], **signal: Any) -> None:
    owed = [e.payment for e in events if e.kind == Event.Kind.REFUND_OWED and e.payment]
    enqueue([refund_call(payment) for payment in owed if payment.holder.telegram_id])


ledger.recorded.connect(queue_refunds)
