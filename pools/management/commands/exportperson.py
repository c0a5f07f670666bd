from argparse import ArgumentParser
from typing import Any

from pools import personal
from pools.kit import commands
from pools.management.holders import HOLDER_HELP, read_key


class Command(commands.Command):
    help = "Write everything that is held about a person, as JSON, to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("holder", help=HOLDER_HELP)

    def handle(self, *, holder: str, **options: Any) -> None:
        self.stdout.write(personal.export(read_key(holder)), ending="")
