from collections.abc import Collection, Sequence
from typing import Any

from bot.claims.extensions import Extension
from bot.models import Message
from bot.outbox import kinds
from bot.outbox.queue import enqueue
from bot.payments.notices import price_notices, refund_call, refund_notice
from bot.payments.sending import RefundHandler
from bot.telegram.markup import Text
from pools import ledger
from pools.books import Books
from pools.models import Event, Pool
from pools.subjects import Subject

kinds.register(RefundHandler(), Message.Kind.REFUND)


class Refunds(Extension):
    def notice(self, event: Event) -> Text | None:
        return refund_notice(event) if event.payment else None


class Prices(Subject):
    def after_change(self, books: Books, changed: Collection[str], before: Pool) -> None:
        if {"price_stars", "price"}.intersection(changed):
            enqueue(price_notices(books.pool))


def queue_refunds(events: Sequence[Event], **signal: Any) -> None:
    owed = [e.payment for e in events if e.kind == Event.Kind.REFUND_OWED and e.payment]
    enqueue([refund_call(payment) for payment in owed if payment.holder.telegram_id])


ledger.recorded.connect(queue_refunds)
