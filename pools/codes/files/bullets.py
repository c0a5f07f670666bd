"""Lists that were pasted from a mail or a page with their bullets or numbers."""

import re

from pools.codes.files.table import SAMPLE_ROWS, Row, Table

_MARK = re.compile(r"(?:[-*\N{BULLET}\N{EN DASH}]|\d{1,7}[.)]) +(?=\S)")


def without_bullets(table: Table) -> Table:
    """Only where most lines have one: a lone `- 5` may be a code."""
    sample = table.rows[:SAMPLE_ROWS]
    if 2 * sum(_item(row) is not row for row in sample) <= max(len(sample), 2):
        return table
    note = "Left out the bullets or numbers before the codes."
    return table._replace(rows=list(map(_item, table.rows)), notes=[*table.notes, note])


def _item(row: Row) -> Row:
    first, *rest = row.cells
    if isinstance(first, str) and (mark := _MARK.match(first)):
        return Row(row.line, [first[mark.end() :], *rest])
    return row
