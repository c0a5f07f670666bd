"""What the commands share: reading a file of codes, importing it and reporting on it."""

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


def add_file_options(parser: ArgumentParser, *, adds_codes: bool = True) -> None:
    add_table_flags(parser)
    parser.add_argument("--header", action=BooleanOptionalAction, help="the first row has names")
    if adds_codes:
        help_text = "also add codes that another pool has, so that two people may get one"
        parser.add_argument("--allow-shared", action="store_true", help=help_text)


def read_file(path: Path, options: dict[str, Any]) -> CodeFile:
    return read_path(path, read_usable_codes, options, "header")


def import_file(pool: Pool, found: CodeFile, *, dry_run: bool = False, **choices: Any) -> str:
    """Add the codes, with a progress bar on a terminal, and return the report.

    `choices` are `allow_shared` and `prize`, as `stock.add_codes` takes them.
    """
    allow_shared = choices.get("allow_shared")
    if dry_run:
        result = stock.add_codes(pool, found.codes, ACTOR, dry_run=True, **choices)
    else:
        result = _import(pool, found.codes, choices)
    lines = [
        f"{'Dry run: ' if dry_run else ''}{result.added} added, "
        f"{result.duplicates + found.duplicates} duplicate, {len(found.rejected)} rejected.",
        *stock.about_prizes(pool, result.by_prize),
        *found.notes,
        *map(str, found.rejected[:REJECTS_SHOWN]),
    ]
    if result.in_other_pools and allow_shared:
        lines.append(f"{result.in_other_pools} of these codes are in another pool too.")
    elif result.in_other_pools:
        lines.append(
            f"Left out, because another pool has them: {result.in_other_pools}. To move them, "
            "withdraw them there first. If two people may get the same code, add --allow-shared."
        )
    return "\n".join(lines)


def _import(pool: Pool, codes: list[str], choices: dict[str, Any]) -> stock.Added:
    # This run may repeat one that was killed. That one is finished first.
    for earlier in importing.under_way(pool):
        wait_for(earlier)
    action = importing.start(pool, codes, ACTOR, **choices)
    try:
        return importing.result(wait_for(action))
    except KeyboardInterrupt:
        running.stop(action, ACTOR)
        raise
