"""Codes from a text, CSV or xlsx file. No message or note from here quotes a code."""

from dataclasses import dataclass, field

from pools.codes.files.bullets import without_bullets
from pools.codes.files.cells import clean_code, code_in
from pools.codes.files.columns import EVERY_COLUMN, in_one_column, listed_in_a_line
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.files.headings import HEADING, find_headings
from pools.codes.files.layout import find_layout, is_total
from pools.codes.files.names import codes_in
from pools.codes.files.reading import OLE_SIGNATURE, OTHER_FORMATS, ZIP_SIGNATURE, read_table
from pools.codes.files.table import (
    MAX_BYTES,
    MAX_CODES,
    MAX_ROWS,
    TOO_MANY_CODES,
    CodeFileError,
    Table,
    in_ranges,
)

__all__ = [
    "MAX_BYTES",
    "MAX_CODES",
    "OLE_SIGNATURE",
    "OTHER_FORMATS",
    "ZIP_SIGNATURE",
    "CodeFile",
    "CodeFileError",
    "Rejected",
    "clean_code",
    "read_codes",
]


@dataclass(frozen=True, slots=True)
class Rejected:
    line: int
    reason: str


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
    encoding: str = UNNAMED_ENCODING,
    hidden: str | None = None,
) -> CodeFile:
    """Returns each code once, in the file's order.

    `column` is a name in the header, a number from 1, a letter or "all". `header` says whether
    there is one, and `hidden` whether to "skip" or "take" a sheet's hidden rows. Each is worked out
    if the file leaves no doubt; otherwise CodeFileError asks for it.
    """
    table = read_table(
        data, codes_in(column), filename=filename, sheet=sheet, encoding=encoding, hidden=hidden
    )
    if not table.rows:
        raise CodeFileError("The file holds no codes.")
    table, column = _with_codes_in_a_column(without_bullets(table), column)
    layout = find_layout(table.rows, column, header)
    rows = table.rows[layout.start :]
    if not rows:
        raise CodeFileError(
            "The file holds a header and no codes. If that line is a code, set header to no."
        )
    if len(rows) > MAX_CODES:
        raise CodeFileError(TOO_MANY_CODES)

    result = CodeFile(notes=table.notes + layout.notes)
    headings, taken = find_headings(rows, layout.column)
    if header is False:
        headings, taken = [], headings + taken
    if taken:
        lines = in_ranges(row.line for row in taken)
        result.notes.append(f"Lines that read like headings, and were taken as codes: {lines}.")
    # Not by their lines: several rows may have come from one.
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


def _with_codes_in_a_column(table: Table, column: str | None) -> tuple[Table, str | None]:
    """Turns codes that stand side by side into a column, which then needs no naming."""
    asked = (column or "").strip().casefold()
    if len(table.rows[-1].filled_columns()) > MAX_CODES:
        raise CodeFileError(TOO_MANY_CODES)
    if asked == EVERY_COLUMN:
        if sum(len(row.filled_columns()) for row in table.rows) > MAX_ROWS:
            raise CodeFileError(TOO_MANY_CODES)
        rows, note = in_one_column(table.rows), "Read every cell as if they stood in one column."
    else:
        listed = listed_in_a_line(table.rows) if asked in ("", "1", "a") else None
        # Whoever asks for the first of two columns means it.
        if not listed or (asked and len(table.rows[-1].filled_columns()) == 2):
            return table, column
        rows, note = listed, f"Read the list on line {listed[-1].line} as one column."
    return table._replace(rows=rows, notes=[*table.notes, note]), None
