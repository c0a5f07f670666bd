"""A worksheet's rows, as a spreadsheet shows them. Importing this loads openpyxl, which is slow."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from pools.kit.tables.rows import (
    MAX_CELLS,
    MAX_LINES,
    MAX_ROWS,
    Cell,
    NotText,
    Row,
    Wanted,
    tidy,
)

TRUE = ("1", "true")
# A spreadsheet keeps fifteen digits of a number, and turns the rest into zeros.
FIRST_ROUNDED_NUMBER = 10**15

# A part of a number format such as "AB"000\-000: a digit's place, or text that is shown as it is.
_FORMAT_PART = re.compile(r'(0)|"([^"]*)"|\\(.)|([- ])')


class Sheet(WorkSheetParser):
    """openpyxl's streaming reader tells neither what is hidden nor which formula has no value.

    The parser beneath it sees both.
    """

    def __init__(self, sheet: Any, wanted: Wanted) -> None:
        super().__init__(
            sheet._get_source(),
            sheet._shared_strings,
            data_only=True,
            date_formats=sheet.parent._date_formats,
        )
        self.wanted = wanted
        self.hidden_lines: set[int] = set()
        self.hidden_columns: list[range] = []
        self.style = cache(lambda number: _style(sheet, number))

    def rows(self) -> Iterator[Row]:
        cell_count = row_count = 0
        for line, stored in self.parse():
            width = max((cell["column"] for cell in stored), default=0)
            cell_count += width
            if line > MAX_LINES or cell_count > MAX_CELLS:
                raise self.wanted.too_large()
            cells: list[Cell] = [""] * width
            for cell in stored:
                cells[cell["column"] - 1] = self._shown(cell)
            # LibreOffice gives every row attributes, which the parser would keep in memory.
            attributes = self.row_dimensions.pop(str(line), {})
            if any(cells):
                row_count += 1
                if row_count > MAX_ROWS:
                    raise self.wanted.too_many()
                if _is_hidden(attributes, size="ht"):
                    self.hidden_lines.add(line)
                yield Row(line, cells)

    def parse_column_dimensions(self, col: Any) -> None:
        if _is_hidden(col.attrib, size="width"):
            self.hidden_columns.append(range(int(col.attrib["min"]) - 1, int(col.attrib["max"])))

    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        if not cell["value"] and element.find(FORMULA_TAG) is not None:
            # A program that cannot calculate stores nothing or a 0 for a formula. Only an empty
            # text shows that the formula was calculated.
            is_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
            if not is_empty_text:
                cell["data_type"] = "f"
        return cell

    def _shown(self, cell: dict[str, Any]) -> Cell:
        value = cell["value"]
        if cell["data_type"] == "f":
            return NotText.UNCALCULATED
        if value is None or (isinstance(value, str) and not (value := tidy(value))):
            return ""
        if cell["data_type"] == "e":
            return NotText.ERROR
        if cell["data_type"] == "b":
            return NotText.TRUE if value else NotText.FALSE
        number_format, is_struck = self.style(cell["style_id"] or 0)
        if is_struck:
            return NotText.STRUCK_THROUGH
        if isinstance(value, str):
            return value
        if not isinstance(value, int | float):
            return NotText.DATE
        if not 0 <= value < FIRST_ROUNDED_NUMBER or value != int(value):
            return NotText.ROUNDED
        return _formatted(str(int(value)), number_format)


def _is_hidden(attributes: dict[str, str], size: str) -> bool:
    return attributes.get("hidden") in TRUE or float(attributes.get(size) or 1) == 0


def _style(sheet: Any, number: int) -> tuple[str, bool]:
    """The number format, and whether the text is struck through."""
    cell = ReadOnlyCell(sheet, 1, 1, None, style_id=number)
    try:
        return cell.number_format or "", bool(cell.font.strike)
    except IndexError:  # A spreadsheet shows a cell plain if its style is missing.
        return "", False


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
