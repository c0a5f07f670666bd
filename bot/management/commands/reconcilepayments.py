from typing import Any

from bot.payments.reconciliation import reconcile
from pools.kit import commands


class Command(commands.Command):
    help = "Compare payments with Telegram's list of transactions, and mend the difference."

    def handle(self, **options: Any) -> None:
        # Under another key, every charge would be recorded as a stranger's.
        commands.signing.send(self)
        report = reconcile()
        self.stdout.write(
            f"Read {report.read:,} transactions. Applied {report.payments_found:,} missing "
            f"payments and {report.refunds_found:,} missing refunds."
        )
        for charge_id in report.foreign:
            self.stdout.write(f"Not invoiced by Dibs, and left alone: {charge_id}")
