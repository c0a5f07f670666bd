from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pools.codes.flags import add_file_options, import_file, read_file
from pools.kit import commands
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Add codes to a pool, all or none. Capacity follows. Safe to repeat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path, help="text, CSV or xlsx")
        parser.add_argument("--dry-run", action="store_true", help="report and change nothing")
        parser.add_argument(
            "--prize",
            type=int,
            default=0,
            metavar="RANK",
            help="the named prize that they are for, 1 being the best (default: all, best first)",
        )
        add_file_options(parser)

    def handle(self, *, slug: str, file: Path, dry_run: bool, **options: Any) -> None:
        pool = find_pool(slug)
        choices = {name: options[name] for name in ("allow_shared", "prize")}
        self.stdout.write(import_file(pool, read_file(file, options), dry_run=dry_run, **choices))
