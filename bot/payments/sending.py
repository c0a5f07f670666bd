"""Refunds, which go through the outbox like messages."""

from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from bot.models import Attempt, Message
from bot.outbox.kinds import Handler
from bot.telegram.outcomes import Outcome
from pools.kit import jobs
from pools.kit.bots import of_this_bot
from pools.models import Payment
from pools.payments.charges import Charge, record_refund


class RefundHandler(Handler):
    def not_waiting(self) -> Q:
        """Only the bot that took a payment can refund it."""
        foreign = Payment.objects.filter(pk=OuterRef("payment")).exclude(of_this_bot())
        return ~Q(kind=Message.Kind.REFUND) | ~Q(Exists(foreign))

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        return content

    def needs_outcome(self, attempt: Attempt) -> bool:
        return True

    def note_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        if outcome.ok:
            book_refund(attempt.message)


def book_refund(refund: Message) -> None:
    paid = Payment.objects.select_related("holder").get(messages=refund)
    charge = Charge(paid.charge_id, paid.holder.key, paid.amount, paid.currency, paid.paid_at, None)
    record_refund(charge, "telegram")


@jobs.chore("refunds", every=600, needs_token=True)
def retry_refused_refunds() -> None:
    """A refusal may pass, as when the bot's balance was too low. The refund stays owed."""
    refunds = Message.objects.filter(kind=Message.Kind.REFUND, priority=Message.Priority.NEWS)
    refused = refunds.filter(state=Message.State.FAILED, payment__state=Payment.State.REFUND_OWED)
    refused.update(state=Message.State.QUEUED, due_at=timezone.now(), settled_at=None)
