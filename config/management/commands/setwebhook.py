from argparse import ArgumentParser
from typing import Any

from bot import registration
from config.deployment.running import require_ready_database
from pools.kit import commands


class Command(commands.Command):
    help = "Register the webhook, its secret and the command menu with Telegram."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--delete", action="store_true", help="remove the webhook instead")

    def handle(self, *, delete: bool, **options: Any) -> None:
        require_ready_database()
        if delete:
            registration.delete_webhook()
            self.stdout.write("The webhook is removed.")
        else:
            registration.register_webhook()
            self.stdout.write(f"Updates now go to {registration.webhook_url()}")
