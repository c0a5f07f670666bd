from argparse import ArgumentParser
from typing import Any

from pools.actions import erasing, running
from pools.kit import commands
from pools.management.holders import HOLDER_HELP, read_key
from pools.management.progress import wait_for
from pools.operating import find_holder


class Command(commands.Command):
    help = "Blank a person's name and the texts to and from them. Their claims and payments stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("holder", help=HOLDER_HELP)

    def handle(self, *, holder: str, **options: Any) -> None:
        action = erasing.start(find_holder(read_key(holder)), commands.ACTOR)
        self.stdout.write(running.report(wait_for(action)))
