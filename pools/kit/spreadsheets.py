"""CSV that a spreadsheet shows as it was typed.

A spreadsheet reads a CSV cell as if it were being typed in: `00123` loses its zeros, `1-2` turns
into a date and `=1+1` is run. Quotes do not prevent that. A text constant, `="00123"`, does.
"""

import calendar
import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

BYTE_ORDER_MARK = "\ufeff"
# From twelve digits on, a spreadsheet shows a number as 1.23E+11.
FIRST_SHORTENED_NUMBER = 10**11
# Excel allows 255 UTF-16 units in one string of a formula, and a character may take two.
STRING_LENGTH = 127

# Where the locale's separator is not a comma, these would start a new cell, perhaps a formula.
_BREAKS = ";\t\r\n"
_MONTHS = "|".join(calendar.month_abbr[1:])
# Text is left alone if it starts with a letter and reads as no truth value or date.
_PLAIN = re.compile(
    rf"(?!(?:true|false)\s*\Z|(?:{_MONTHS})[a-z]*\W*\d)[^\W\d_][^{_BREAKS}]*", re.IGNORECASE
)
_PIECE = re.compile(rf"([{_BREAKS}])|[^{_BREAKS}]{{1,{STRING_LENGTH}}}")
_TERM = r'"((?:[^"]|"")*+)"|CHAR\((\d\d?)\)'
_CONSTANT = re.compile(rf"=(?:{_TERM})(?:&(?:{_TERM}))*")


def csv_lines(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yields a line per row, to be written as UTF-8. None is an empty cell.

    A time is written as its own zone's clock shows it.
    """
    line = io.StringIO()
    line.write(BYTE_ORDER_MARK)
    writer = csv.writer(line)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def constant_text(cell: str) -> str | None:
    """The text that a cell such as `="00123"` stands for. None for any other cell."""
    if not _CONSTANT.fullmatch(cell):
        return None
    return "".join(
        chr(int(number)) if number else string.replace('""', '"')
        for string, number in re.findall(_TERM, cell)
    )


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        # The form that spreadsheets read as a time. With an offset it would stay text.
        return value.replace(tzinfo=None).isoformat(" ", "seconds")
    text = "" if value is None else str(value)
    if isinstance(value, int) and abs(value) < FIRST_SHORTENED_NUMBER:
        return text
    if not text or _PLAIN.fullmatch(text):
        return text
    return "=" + "&".join(
        f"CHAR({ord(piece[1])})" if piece[1] else '"' + piece[0].replace('"', '""') + '"'
        for piece in _PIECE.finditer(text)
    )
