from typing import Any

from bot.reconciliation import reconcile
from config import commands


class Command(commands.Command):
    help = "Compare payments with Telegram's list of transactions, and mend the difference."

    def handle(self, **options: Any) -> None:
        report = reconcile()
        self.stdout.write(
            f"Read {report.read:,} transactions. Applied {report.payments_found:,} missing "
            f"payments and {report.refunds_found:,} missing refunds."
        )
        for charge_id in report.foreign:
            self.stdout.write(f"Not invoiced by Dibs, and left alone: {charge_id}")
