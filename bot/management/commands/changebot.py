from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from bot import changeover
from bot.identity import bot_id
from pools.kit import commands


class Command(commands.Command):
    help = "After the token has become another bot's: show what waits for the old bot, or decide."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--drop", action="store_true", help="send none of it")
        choice.add_argument(
            "--send", action="store_true", help="send it to those who have started the new bot"
        )
        choice.add_argument(
            "--refund", action="store_true", help="with the old token: make the refunds it owes"
        )

    def handle(self, *, drop: bool, send: bool, refund: bool, **options: Any) -> None:
        if not bot_id():
            raise CommandError("TELEGRAM_BOT_TOKEN is not set.")
        if refund:
            self.stdout.write(f"Refunds made: {changeover.make_refunds():,}.")
        elif not (left := changeover.leftovers()):
            self.stdout.write("Nothing waits for a decision.")
        elif drop or send:
            self.stdout.write(changeover.drop() if drop else changeover.hand_over())
        else:
            self.stdout.write(
                f"Waiting for {' and '.join(left.bots)}: messages, {left.messages:,}; "
                f"broadcasts, {left.broadcasts:,}. Decide with --drop or --send."
            )
        if not refund and (owed := changeover.refunds_owed().count()):
            self.stdout.write(
                f"Refunds that only another bot can make: {owed:,}. "
                "Run this with --refund, and with its token in TELEGRAM_BOT_TOKEN."
            )
