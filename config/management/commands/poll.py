import threading
from argparse import ArgumentParser
from typing import Any

from django.db import connection

from bot import registration
from bot.beside.kinds import kinds_to_ask
from bot.identity import profile
from bot.inbox.intake import Intake
from bot.inbox.polling import Poller
from config.deployment import background
from config.deployment.running import end_if_database_changes, require_ready_database
from pools.kit import commands
from pools.kit.commands import on_shutdown


class Command(commands.Command):
    help = "Fetch updates by long polling. Run `work` beside it to send the replies."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_take_over_argument(parser)

    def handle(self, *, take_over: bool, **options: Any) -> None:
        stop = threading.Event()
        on_shutdown(stop.set)
        require_ready_database()
        prepare_polling(take_over)
        connection.close()
        end_if_database_changes()
        background.keep_watch()
        self.stdout.write("Polling. Ctrl-C stops.")
        poll(stop)


def add_take_over_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--take-over", action="store_true", help="replace a webhook that points elsewhere"
    )


def prepare_polling(take_over: bool) -> None:
    if not take_over:
        registration.refuse_foreign_webhook("")
    if take_over or profile().webhook.get("url"):
        registration.delete_webhook()
    registration.register_menu()


def poll(stop: threading.Event) -> None:
    intake = Intake()
    Poller(intake, stop, kinds_to_ask(profile().webhook)).run()
    intake.close()
