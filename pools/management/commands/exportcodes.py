from argparse import ArgumentParser
from typing import Any

from pools.exports import unused_codes_csv
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Write a pool's unused codes to standard output, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        for line in unused_codes_csv(find_pool(slug)):
            self.stdout.write(line, ending="")
