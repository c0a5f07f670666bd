"""What `createpool` and `importcodes` share: reading a file of codes and reporting on it."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from pools import stock
from pools.actions import running
from pools.codes import importing
from pools.codes.files import MAX_BYTES, CodeFile, CodeFileError, read_codes
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.files.workbooks import HIDDEN
from pools.kit.commands import ACTOR
from pools.management.progress import wait_for
from pools.models import Pool

# Enough to see the kind of fault without scrolling the counts away.
MAX_REJECTS_SHOWN = 20


def add_file_options(parser: ArgumentParser) -> None:
    parser.add_argument("--column", help="the column to read: its name, letter or number")
    parser.add_argument("--header", action=BooleanOptionalAction, help="the first row has names")
    parser.add_argument("--sheet", help="the sheet of an xlsx file")
    parser.add_argument("--hidden", choices=HIDDEN, help="what to do with a sheet's hidden rows")
    parser.add_argument(
        "--encoding", default=UNNAMED_ENCODING, help="of a text file (default UTF-8)"
    )


def read_file(path: Path, options: dict[str, Any]) -> CodeFile:
    chosen = {name: options[name] for name in ("column", "header", "sheet", "encoding")}
    chosen["hidden"] = options.get("hidden")
    try:
        with Path(path).open("rb") as file:
            found = read_codes(file.read(MAX_BYTES + 1), filename=Path(path).name, **chosen)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except CodeFileError as error:
        raise CommandError(f"{path}: {error}") from None
    if not found.codes:
        first = "".join(f" Line {r.line}: {r.reason}" for r in found.rejected[:1])
        raise CommandError(f"{path} has no usable code.{first}")
    return found


def import_file(pool: Pool, found: CodeFile, *, dry_run: bool = False) -> str:
    """Add the codes, with a progress bar on a terminal, and return the report."""
    if dry_run:
        result = stock.add_codes(pool, found.codes, ACTOR, dry_run=True)
    else:
        result = _import(pool, found.codes)
    lines = [
        f"{'Dry run: ' if dry_run else ''}{result.added} added, "
        f"{result.duplicates + found.duplicates} duplicate, {len(found.rejected)} rejected.",
        *found.notes,
        *(f"Line {r.line}: {r.reason}" for r in found.rejected[:MAX_REJECTS_SHOWN]),
    ]
    if result.in_other_pools:
        lines.append(f"{result.in_other_pools} of these codes are in another pool too.")
    return "\n".join(lines)


def _import(pool: Pool, codes: list[str]) -> stock.Added:
    # One that was killed may be what this run repeats.
    for earlier in importing.under_way(pool):
        wait_for(earlier)
    action = importing.start(pool, codes, ACTOR)
    try:
        return importing.result(wait_for(action))
    except KeyboardInterrupt:
        running.stop(action, ACTOR)
        raise
