from typing import Any

from bot.payments.reconciliation import Report, reconcile
from pools.kit import commands
from pools.kit.counts import counted


class Command(commands.Command):
    help = "Compare payments with Telegram's list of transactions, and mend the difference."

    def handle(self, **options: Any) -> None:
        self.stdout.write(describe(reconcile()))


def describe(report: Report) -> str:
    totals = (
        f"Read {counted(report.read, 'transaction')}. "
        f"Applied {counted(report.payments_found, 'missing payment')} "
        f"and {counted(report.refunds_found, 'missing refund')}."
    )
    foreign = (f"Not invoiced by Dibs, and left alone: {charge}" for charge in report.foreign)
    return "\n".join([totals, *foreign])
