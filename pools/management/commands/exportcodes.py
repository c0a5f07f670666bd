from argparse import ArgumentParser
from typing import Any

from pools.exports.files import unused_codes_csv
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Write the codes that a withdrawal would remove to standard output, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *, slug: str, **options: Any) -> None:
        pool = find_pool(slug)
        for line in unused_codes_csv(pool):
            self.stdout.write(line, ending="")
