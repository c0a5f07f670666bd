"""A text, CSV or xlsx file as a table, whatever it lists."""

from pathlib import PurePath

from pools.codes.files.delimited import UNNAMED_ENCODING, read_text
from pools.codes.files.table import MAX_BYTES, CodeFileError, Table, Wanted
from pools.codes.files.workbooks import read_sheet

ZIP_SIGNATURE = b"PK\x03\x04"
# Of the old Office formats, and of any workbook that has a password.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Some of these would decode, and their markup would pass for codes.
OTHER_FORMATS = frozenset(
    {".doc", ".docx", ".htm", ".html", ".json", ".numbers", ".ods", ".pdf", ".rtf", ".xls", ".xml"}
)


def read_table(
    data: bytes,
    wanted: Wanted,
    *,
    filename: str = "",
    sheet: str | None = None,
    encoding: str = UNNAMED_ENCODING,
    hidden: str | None = None,
) -> Table:
    """`hidden` is "skip" or "take". Without it, a sheet that hides rows is refused."""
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
        return read_sheet(data, wanted, sheet, hidden)
    if sheet:
        raise CodeFileError("Only an xlsx file has sheets. Leave sheet out.")
    return read_text(data, wanted, encoding)
