"""Codes from a text, CSV or xlsx file. No message or note from here quotes a code."""

from dataclasses import dataclass, field
from pathlib import PurePath

from pools.codefiles.cells import clean_code, code_in
from pools.codefiles.delimited import read_delimited
from pools.codefiles.layout import find_layout, is_total
from pools.codefiles.table import (
    MAX_BYTES,
    MAX_CODES,
    TOO_MANY_CODES,
    CodeFileError,
    Table,
)
from pools.codefiles.workbooks import read_workbook

__all__ = [
    "MAX_BYTES",
    "MAX_CODES",
    "CodeFile",
    "CodeFileError",
    "Rejected",
    "clean_code",
    "read_codes",
]

ZIP_SIGNATURE = b"PK\x03\x04"
# Of the old Office formats, and of any workbook that has a password.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Some of these would decode, and their markup would pass for codes.
OTHER_FORMATS = frozenset(
    {".doc", ".docx", ".htm", ".html", ".json", ".numbers", ".ods", ".pdf", ".rtf", ".xls", ".xml"}
)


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
    encoding: str = "utf-8-sig",
) -> CodeFile:
    """Returns each code once, in the file's order.

    `column` is a name in the header, a number from 1 or a letter. `header` says whether there is
    one. Either is worked out if the file leaves no doubt; otherwise CodeFileError asks for it.
    """
    table = _read_table(data, filename, sheet, encoding, column)
    if not table.rows:
        raise CodeFileError("The file holds no codes.")
    layout = find_layout(table.rows, column, header)
    rows = table.rows[layout.start :]
    if not rows:
        raise CodeFileError(
            "The file holds a header and no codes. If that line is a code, set header to no."
        )
    if len(rows) > MAX_CODES:
        raise CodeFileError(TOO_MANY_CODES)

    result = CodeFile(notes=table.notes + layout.notes)
    found = []
    for row in rows:
        try:
            if row is rows[-1] and is_total(row):
                raise ValueError("The line is a total.")
            layout.check(row, may_shift=table.delimited)
            found.append(code_in(row.cell(layout.column)))
        except ValueError as reason:
            result.rejected.append(Rejected(row.line, str(reason)))
    result.codes = list(dict.fromkeys(found))
    result.duplicates = len(found) - len(result.codes)
    if spaced := sum(" " in code for code in result.codes):
        result.notes.append(f"Codes with a space inside: {spaced:,}. Check that none is a remark.")
    return result


def _read_table(
    data: bytes, filename: str, sheet: str | None, encoding: str, column: str | None
) -> Table:
    if len(data) > MAX_BYTES:
        raise CodeFileError(f"The file is over the limit of {MAX_BYTES >> 20} MB. Split it.")
    if (suffix := PurePath(filename).suffix.lower()) in OTHER_FORMATS:
        raise CodeFileError(f"A {suffix} file cannot be read. Save it as xlsx, CSV or plain text.")
    if data.startswith(OLE_SIGNATURE):
        raise CodeFileError(
            "The file has a password or is in an old Office format. "
            "Save it as xlsx or CSV, with no password."
        )
    if data.startswith(ZIP_SIGNATURE):
        return read_workbook(data, sheet)
    if sheet:
        raise CodeFileError("Only an xlsx file has sheets. Leave sheet out.")
    return read_delimited(data, encoding, column)
