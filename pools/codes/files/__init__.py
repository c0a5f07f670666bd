"""Codes from a text, CSV or xlsx file. No message or note from here quotes a code."""

from dataclasses import dataclass, field
from typing import Any

from pools.codes.files.cells import code_in, codes_in
from pools.codes.files.columns import EVERY_COLUMN, in_one_column, listed_in_a_line, without_bullets
from pools.codes.files.headings import HEADING, find_headings
from pools.codes.files.layout import find_layout, is_total
from pools.kit.tables import read_table
from pools.kit.tables.rows import MAX_ITEMS, MAX_ROWS, FileError, Rejected, Table, in_ranges


@dataclass
class CodeFile:
    codes: list[str] = field(default_factory=list)
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_codes(
    data: bytes,
    *,
    filename: str = "",
    column: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    hidden: str | None = None,
) -> CodeFile:
    """Returns each code once, in the file's order.

    `column` is a name in the header, a number from 1, a letter or "all". `header` says whether
    there is one, and `hidden` whether to "skip" or "take" a sheet's hidden rows. Each is worked out
    if the file leaves no doubt; otherwise FileError asks for it.
    """
    table = read_table(
        data, codes_in(column), filename=filename, sheet=sheet, encoding=encoding, hidden=hidden
    )
    if not table.rows:
        raise FileError("The file holds no codes.")
    table, column = _with_codes_in_a_column(without_bullets(table), column)
    layout = find_layout(table.rows, column, header)
    rows = table.rows[layout.start :]
    if not rows:
        raise FileError(
            "The file holds a header and no codes. If that line is a code, set header to no."
        )
    if len(rows) > MAX_ITEMS:
        raise codes_in(column).too_many()

    result = CodeFile(notes=table.notes + layout.notes)
    headings, taken = find_headings(rows, layout.column)
    if header is False:
        headings, taken = [], headings + taken
    if taken:
        lines = in_ranges(row.line for row in taken)
        result.notes.append(f"Lines that read like headings, and were taken as codes: {lines}.")
    # Rows are told apart by identity, because several of them may come from one line.
    heading_ids = set(map(id, headings))
    found = []
    for row in rows:
        try:
            if row is rows[-1] and is_total(row):
                raise ValueError("The line is a total.")
            layout.check(row, may_shift=table.delimited)
            code = code_in(row.cell(layout.column))
            if id(row) in heading_ids:
                raise ValueError(HEADING)
            found.append(code)
        except ValueError as reason:
            result.rejected.append(Rejected(row.line, str(reason)))
    result.codes = list(dict.fromkeys(found))
    result.duplicates = len(found) - len(result.codes)
    if spaced := sum(" " in code for code in result.codes):
        result.notes.append(f"Codes with a space inside: {spaced:,}. Check that none is a remark.")
    return result


def read_usable_codes(data: bytes, **options: Any) -> CodeFile:
    """Like `read_codes`, but a file whose every line is rejected is an error."""
    found = read_codes(data, **options)
    if not found.codes:
        raise FileError(f"No line holds a usable code. {found.rejected[0]}")
    return found


def _with_codes_in_a_column(table: Table, column: str | None) -> tuple[Table, str | None]:
    """Turns codes that stand side by side into a column, which then needs no naming."""
    asked = (column or "").strip().casefold()
    if len(table.rows[-1].filled_columns()) > MAX_ITEMS:
        raise codes_in(column).too_many()
    if asked == EVERY_COLUMN:
        if sum(len(row.filled_columns()) for row in table.rows) > MAX_ROWS:
            raise codes_in(column).too_many()
        rows, note = in_one_column(table.rows), "Read every cell as if they stood in one column."
    else:
        listed = listed_in_a_line(table.rows) if asked in ("", "1", "a") else None
        # Whoever asks for the first of two columns means it.
        if not listed or (asked and len(table.rows[-1].filled_columns()) == 2):
            return table, column
        rows, note = listed, f"Read the list on line {listed[-1].line} as one column."
    return table._replace(rows=rows, notes=[*table.notes, note]), None
