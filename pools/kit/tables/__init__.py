"""Reading a text, CSV or xlsx file as a table. Codes and subscribers are both read with this."""

from pathlib import PurePath

from pools.kit.tables.rows import MAX_BYTES, TOO_BIG, FileError, Table, Wanted
from pools.kit.tables.text import read_text
from pools.kit.tables.workbooks import read_sheet

ZIP_SIGNATURE = b"PK\x03\x04"
# The old Office formats begin with this, and so does any workbook that has a password.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Some of these would decode as text, and their markup would then pass for data.
OTHER_FORMATS = frozenset(
    {".doc", ".docx", ".htm", ".html", ".json", ".numbers", ".ods", ".pdf", ".rtf", ".xls", ".xml"}
)


def read_table(
    data: bytes,
    wanted: Wanted,
    *,
    filename: str = "",
    sheet: str | None = None,
    encoding: str | None = None,
    hidden: str | None = None,
) -> Table:
    """`hidden` is "skip" or "take". Without it, a sheet that hides rows is refused."""
    if len(data) > MAX_BYTES:
        raise FileError(TOO_BIG)
    if (suffix := PurePath(filename).suffix.lower()) in OTHER_FORMATS:
        raise FileError(f"A {suffix} file cannot be read. Save it as xlsx, CSV or plain text.")
    if data.startswith(OLE_SIGNATURE):
        raise FileError(
            "The file has a password or is in an old Office format. "
            "Save it as xlsx or CSV, with no password."
        )
    if data.startswith(ZIP_SIGNATURE):
        return read_sheet(data, wanted, sheet, hidden)
    if sheet:
        raise FileError("Only an xlsx file has sheets. Leave sheet out.")
    return read_text(data, wanted, encoding)
