from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from bot.subscribers.importing import import_subscribers
from bot.subscribers.reading import read_subscribers
from bot.subscribers.report import report
from pools.codes.files import MAX_BYTES, CodeFileError
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.files.workbooks import HIDDEN
from pools.kit import commands


class Command(commands.Command):
    help = "Add the people who started the bot before Dibs had it, from a text, CSV or xlsx file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
        parser.add_argument("--column", help="the one with Telegram's ids: its name or number")
        parser.add_argument("--sheet", help="the sheet of an xlsx file")
        parser.add_argument("--hidden", choices=HIDDEN, help="what to do with hidden rows")
        parser.add_argument(
            "--encoding", default=UNNAMED_ENCODING, help="of a text file (default UTF-8)"
        )

    def handle(self, *, file: Path, dry_run: bool, **options: Any) -> None:
        chosen = {name: options[name] for name in ("column", "sheet", "hidden", "encoding")}
        try:
            with file.open("rb") as opened:
                found = read_subscribers(opened.read(MAX_BYTES + 1), filename=file.name, **chosen)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        except CodeFileError as error:
            raise CommandError(f"{file}: {error}") from None
        imported = import_subscribers(found.people, commands.ACTOR, dry_run=dry_run)
        self.stdout.write(("Dry run: " if dry_run else "") + "\n".join(report(found, imported)))
