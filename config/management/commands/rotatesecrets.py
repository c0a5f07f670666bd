from typing import Any

from config.deployment import agreement
from pools.kit import commands

CONSEQUENCES = {
    "SECRET_KEY": "Operators must log in again. Invoices sent before now cannot be paid, and a "
    "charge for one that Dibs has not yet recorded will count as another program's.",
    "TELEGRAM_WEBHOOK_SECRET": "If you use a webhook, run `dibs setwebhook`: until then every "
    "update is refused, and waits at Telegram.",
}
KEPT = "Logins and invoices stay valid while the old one is in SECRET_KEY_FALLBACKS."


class Command(commands.Command):
    help = "Make the current SECRET_KEY and TELEGRAM_WEBHOOK_SECRET those of the deployment."

    def handle(self, **options: Any) -> None:
        kept = {name: KEPT for name in agreement.SECRETS if agreement.is_a_fallback(name)}
        changed = agreement.rotate()
        for name in changed:
            self.stdout.write(f"{name} is changed. {(CONSEQUENCES | kept)[name]}")
        self.stdout.write("Restart every process." if changed else "No secret has changed.")
