"""What `createpool` and `importcodes` share: reading a file of codes and reporting on it."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from pools import stock
from pools.actions import running
from pools.codes import importing
from pools.codes.files import CodeFile, read_usable_codes
from pools.kit.commands import ACTOR
from pools.kit.tables.options import add_table_flags, read_path
from pools.kit.tables.rows import REJECTS_SHOWN
from pools.management.progress import wait_for
from pools.models import Pool


def add_file_options(parser: ArgumentParser) -> None:
    add_table_flags(parser)
    parser.add_argument("--header", action=BooleanOptionalAction, help="the first row has names")


def read_file(path: Path, options: dict[str, Any]) -> CodeFile:
    return read_path(path, read_usable_codes, options, "header")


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
        *map(str, found.rejected[:REJECTS_SHOWN]),
    ]
    if result.in_other_pools:
        lines.append(f"{result.in_other_pools} of these codes are in another pool too.")
    return "\n".join(lines)


def _import(pool: Pool, codes: list[str]) -> stock.Added:
    # This run may repeat one that was killed. That one is finished first.
    for earlier in importing.under_way(pool):
        wait_for(earlier)
    action = importing.start(pool, codes, ACTOR)
    try:
        return importing.result(wait_for(action))
    except KeyboardInterrupt:
        running.stop(action, ACTOR)
        raise
