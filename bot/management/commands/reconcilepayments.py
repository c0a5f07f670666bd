from typing import Any

from bot.payments.reconciliation import reconcile
from pools.kit import commands
from pools.kit.counts import counted


class Command(commands.Command):
    help = "Compare payments with Telegram's list of transactions, and mend the difference."

    def handle(self, **options: Any) -> None:
        # Under another key, every charge would be recorded as a stranger's.
        commands.signing.send(self)
        report = reconcile()
        self.stdout.write(
            f"Read {counted(report.read, 'transaction')}. "
            f"Applied {counted(report.payments_found, 'missing payment')} "
            f"and {counted(report.refunds_found, 'missing refund')}."
        )
        for charge_id in report.foreign:
            self.stdout.write(f"Not invoiced by Dibs, and left alone: {charge_id}")
