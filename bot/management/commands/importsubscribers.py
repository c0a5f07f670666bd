from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from bot.subscribers.importing import import_subscribers
from bot.subscribers.reading import read_subscribers
from pools.kit import commands
from pools.kit.tables.options import add_table_flags, read_path

CONSENT_FLAGS = {
    "--opt-out": "a yes or a date in this column, or this value, means no broadcasts",
    "--opt-in": "only a yes or a date in this column, or this value, means broadcasts",
    "--ignore": "this column has nothing to do with broadcasts",
}


class Command(commands.Command):
    help = "Add the people who started the bot before Dibs had it, from a text, CSV or xlsx file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
        add_table_flags(parser)
        for flag, text in CONSENT_FLAGS.items():
            shape = "COLUMN" if flag == "--ignore" else "COLUMN[=VALUE]"
            parser.add_argument(flag, action="append", default=[], metavar=shape, help=text)

    def handle(self, *, file: Path, dry_run: bool, **options: Any) -> None:
        found = read_path(file, read_subscribers, options, "opt_in", "opt_out", "ignore")
        imported = import_subscribers(found.people, commands.ACTOR, dry_run=dry_run)
        self.stdout.write(("Dry run: " if dry_run else "") + "\n".join(found.report(imported)))
