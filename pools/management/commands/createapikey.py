from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from pools.access.rules import limit
from pools.api import keys
from pools.kit import commands
from pools.models import ApiKey


class Command(commands.Command):
    help = "Make a key for the REST API and print it, once, as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="who or what will use it; the ledger records this")
        parser.add_argument(
            "--read-only", action="store_true", help="it can change nothing, and sees no codes"
        )
        parser.add_argument(
            "--pool",
            action="append",
            default=[],
            metavar="SLUG",
            help="limit it to this pool, lineup or series; repeat it for several",
        )

    def handle(self, *args: Any, name: str, read_only: bool, **options: Any) -> None:
        with transaction.atomic():
            secret = keys.issue(key := ApiKey(name=name.strip(), read_only=read_only))
            limit(key, [pools] if isinstance(pools := options["pool"], str) else pools)
        self.stderr.write("Copy the key now. It cannot be shown again.", style_func=str)
        self.stdout.write(secret)
