from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from pools import stock
from pools.codes.flags import add_file_options, read_file
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Put retired codes back in stock. Only for codes that you know nobody can use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="the codes: text, CSV or xlsx")
        add_file_options(parser, adds_codes=False)

    def handle(self, *, slug: str, file: Path, **options: Any) -> None:
        pool = find_pool(slug)
        found = read_file(file, options)
        result = stock.restock(pool, found.codes, commands.ACTOR)
        if not result.restocked:
            raise CommandError(f"No code in {file} is a retired code of {pool.slug}.")
        self.stdout.write(
            f"{result.restocked} restocked, {result.skipped} not retired in this pool, "
            f"{len(found.rejected)} rejected."
        )
