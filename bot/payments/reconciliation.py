"""Finding payments and refunds whose updates never came, in Telegram's list of transactions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from bot.claims.invoices import is_another_bots, order_of
from bot.identity import bot_id, profile
from bot.models import BotProfile
from bot.telegram.client import fetch
from pools.kit import jobs
from pools.models import Holder, Payment, Pool
from pools.payments.charges import STARS, Charge, record_payment, record_refund

PAGE = 100  # The most that Telegram gives.
# Telegram does not promise that offsets are stable, so pages overlap.
OVERLAP = 10
NANO = 10**9


@dataclass
class Report:
    read: int = 0
    payments_found: int = 0
    refunds_found: int = 0
    # Charges that Dibs did not invoice. They are never refunded.
    foreign: list[str] = field(default_factory=list)


def reconcile(*, from_start: bool = True) -> Report:
    """Apply what is missing through the same functions as updates. Safe to run at any time."""
    start = 0 if from_start else max(0, profile().transactions_read - PAGE)
    paid: dict[str, Charge] = {}
    refunded: dict[str, Charge] = {}
    end = start
    for position, transaction in _transactions(start):
        end = position + 1
        # A refund has the id of its payment, and a receiver in place of a source.
        for side, charges in (("source", paid), ("receiver", refunded)):
            partner = transaction.get(side) or {}
            if not (charge := _charge(transaction, partner)):
                continue
            # A refund's entry may lack the payload, and is then known by its payment.
            is_theirs = is_another_bots(partner.get("invoice_payload", ""))
            if not is_theirs or charge.id in paid or _is_known(charge):
                charges[charge.id] = charge

    report = Report(read=end - start)
    for charge in paid.values():
        # A charge that has already been refunded must not get a slot, even for a moment.
        if charge.id not in refunded and not _is_known(charge):
            report.payments_found += bool(record_payment(charge, "reconciliation"))
    for charge in refunded.values():
        if not _is_known(charge, state=Payment.State.REFUNDED):
            # Only the payment's own entry is sure to carry the invoice's payload.
            original = paid.get(charge.id, charge)
            report.refunds_found += bool(record_refund(original, "reconciliation"))
    # A sale that was recorded under an earlier SECRET_KEY has no order either.
    unsigned = [c for c in paid.values() if not c.order and c.id not in refunded]
    report.foreign = [c.id for c in unsigned if _is_known(c, state=Payment.State.FOREIGN)]
    BotProfile.objects.update_or_create(pk=bot_id(), defaults={"transactions_read": end})
    return report


@jobs.chore("payments", every=300, needs_token=True)
def _reconcile_if_selling() -> None:
    if Pool.objects.filter(price_stars__gt=0).exists() or Payment.objects.exists():
        reconcile(from_start=False)


def _is_known(charge: Charge, **also: str) -> bool:
    return Payment.objects.filter(charge_id=charge.id, **also).exists()


def _transactions(offset: int) -> Iterator[tuple[int, dict[str, Any]]]:
    while True:
        page = fetch("getStarTransactions", offset=offset, limit=PAGE)["transactions"]
        yield from enumerate(page, offset)
        if len(page) < PAGE:
            return
        offset += PAGE - OVERLAP


def _charge(transaction: dict[str, Any], partner: dict[str, Any]) -> Charge | None:
    """None for withdrawals, gifts, the fees of paid broadcasts and the like."""
    if partner.get("type") != "user" or partner.get("transaction_type") != "invoice_payment":
        return None
    order = order_of(partner.get("invoice_payload", ""))
    return Charge(
        id=transaction["id"],
        payer_key=Holder.key_of(partner["user"]["id"]),
        # The list shows what the bot was left with. An invoice can only be paid in full.
        amount=order.stars if order else _stars_paid(transaction, partner.get("affiliate") or {}),
        currency=STARS,
        at=datetime.fromtimestamp(transaction["date"], UTC),
        order=order,
    )


def _stars_paid(*shares: dict[str, int]) -> int:
    """The sum of the bot's and an affiliate's shares, which in a refund may be negative."""
    nanostars = (each.get("amount", 0) * NANO + each.get("nanostar_amount", 0) for each in shares)
    return round(sum(map(abs, nanostars)) / NANO)
