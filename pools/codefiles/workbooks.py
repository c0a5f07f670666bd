"""xlsx workbooks, read as their cells are shown."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from pools.codefiles.cells import DATE, NOT_TEXT, ROUNDED, tidy
from pools.codefiles.table import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_LINES,
    MAX_ROWS,
    TOO_MANY_CELLS,
    TOO_MANY_CODES,
    Cell,
    CodeFileError,
    Damaged,
    Row,
    Table,
)

# A million codes unpack to about 120 MB of XML.
MAX_UNPACKED_BYTES = 4 * MAX_BYTES
# A spreadsheet keeps fifteen digits of a number, and turns the rest into zeros.
FIRST_ROUNDED_NUMBER = 10**15

# A part of a number format such as "AB"000\-000: a digit's place, or text that is shown as it is.
_FORMAT_PART = re.compile(r'(0)|"([^"]*)"|\\(.)|([- ])')


def read_workbook(data: bytes, sheet: str | None) -> Table:
    import openpyxl  # Slow to load, and seldom needed.

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise CodeFileError(
                f"The workbook unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB. "
                "Save the codes as CSV."
            )
        # openpyxl warns of styles that it drops, and quotes the cells that it cannot read.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            ) as workbook,
        ):
            chosen = _choose(workbook.worksheets, sheet)
            notes = [f"Read the sheet {chosen.title!r}."]
            return Table(list(_rows(chosen)), notes, delimited=False)
    except CodeFileError:
        raise
    except Exception:  # openpyxl lets out whatever its zip, XML and number parsers raise.
        raise CodeFileError(
            "The file is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from None


def _choose(sheets: list[Any], name: str | None) -> Any:
    if name:
        candidates = [each for each in sheets if _same_name(each.title, name)]
        problem = f"The workbook has no sheet named {name!r}."
    else:
        candidates = [each for each in sheets if each.sheet_state == "visible" and any(_rows(each))]
        if not candidates:
            raise CodeFileError(
                "No visible sheet holds any codes. To read a hidden one, set sheet."
            )
        problem, sheets = "Several sheets hold data.", candidates
    if len(candidates) != 1:
        titles = ", ".join(repr(each.title) for each in sheets)
        raise CodeFileError(f"{problem} Set sheet to one of: {titles}.")
    return candidates[0]


def _same_name(title: str, name: str) -> bool:
    return tidy(title).casefold() == tidy(name).casefold()


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs state a wrong size, at which openpyxl would stop reading.
    sheet.reset_dimensions()
    cell_count = row_count = 0
    for line, stored in enumerate(sheet.iter_rows(), start=1):
        cell_count += len(stored)
        if line > MAX_LINES or cell_count > MAX_CELLS:
            raise CodeFileError(TOO_MANY_CELLS)
        cells = [_shown(cell) for cell in stored]
        if any(cells):
            row_count += 1
            if row_count > MAX_ROWS:
                raise CodeFileError(TOO_MANY_CODES)
            yield Row(line, cells)


def _shown(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type in ("b", "e"):
        return Damaged(NOT_TEXT)
    if isinstance(value, str):
        return tidy(value)
    if not isinstance(value, int | float):
        return Damaged(DATE)
    if not 0 <= value < FIRST_ROUNDED_NUMBER or value != int(value):
        return Damaged(ROUNDED)
    return _formatted(str(int(value)), cell.number_format)


def _formatted(digits: str, number_format: str) -> str:
    """Applies a format that pads with zeros, such as 00000. Any other leaves the digits alone."""
    if "0" not in number_format or _FORMAT_PART.sub("", number_format):
        return digits
    parts = _FORMAT_PART.findall(number_format)
    places = sum(bool(place) for place, *_ in parts)
    padded = digits.zfill(places)
    # The first place takes all the digits that the others have no room for.
    first = len(padded) - places + 1
    fill = iter([padded[:first], *padded[first:]])
    return tidy("".join(next(fill) if place else "".join(text) for place, *text in parts))
