"""Plain text and CSV. A list with a code on each line is a table of one column."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from pools.codefiles.cells import tidy
from pools.codefiles.layout import names_codes
from pools.codefiles.table import (
    HEAD_ROWS,
    MAX_CELLS,
    MAX_LINES,
    MAX_ROWS,
    SAMPLE_ROWS,
    TOO_MANY_CELLS,
    TOO_MANY_CODES,
    Cell,
    CodeFileError,
    Row,
    Table,
)

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,; \t]*\s*', re.IGNORECASE)
_SPACE_AFTER_QUOTE = re.compile(r'"[^\S\t\r\n]+')
_ENCODING_HINT = "Save it as UTF-8, or set encoding to the one it has, such as cp1251 or utf-16."


def read_delimited(data: bytes, encoding: str, column: str | None) -> Table:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise CodeFileError(f"There is no text encoding named {encoding!r}.") from None
    except UnicodeError:
        raise CodeFileError(f"The file is not {encoding} text. {_ENCODING_HINT}") from None
    if "\0" in text:
        raise CodeFileError(f"The file is not {encoding} text: it holds NUL. {_ENCODING_HINT}")
    # Control-Z ends the files of old Windows tools.
    lines = list(islice(io.StringIO(text.rstrip("\x1a"), newline=None), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise CodeFileError(TOO_MANY_CELLS)
    if len(lines) - lines.count("\n") > MAX_ROWS:
        raise CodeFileError(TOO_MANY_CODES)
    if sum(map(text.count, SEPARATORS)) > MAX_CELLS:
        raise CodeFileError(TOO_MANY_CELLS)

    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])):
        separator, lines[0] = declared[1], "\n"
    else:
        separator = _find_separator(lines, column)
    return Table(list(_rows(lines, separator)), [], delimited=True)


def _find_separator(lines: list[str], column: str | None) -> str:
    """The one that sets a header's name apart, or else the one that splits the most lines."""
    sample = list(islice(filter(tidy, lines), SAMPLE_ROWS))
    scores = {}
    for separator in SEPARATORS:
        try:
            rows = list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue  # A cell of absurd length, which `_rows` reports with its line.
        split = {number: row for number, row in enumerate(rows) if len(row) > 1}
        named = [
            number
            for number, row in split.items()
            if number < HEAD_ROWS and any(names_codes(tidy(cell), column) for cell in row)
        ]
        # Bars are rare as separators and do occur in codes, so they need a header's word.
        if split and (named or separator != "|"):
            # Of two lines that name the codes, the upper one is a title.
            scores[separator] = (bool(named), len(split), named[-1:])
    if not scores:
        return ","
    best, *rivals = (each for each, score in scores.items() if score == max(scores.values()))
    if rivals:
        raise CodeFileError(
            f"The columns could be separated by {SEPARATORS[best]} or by {SEPARATORS[rivals[0]]}. "
            f"Add a header that names the codes' column, or a first line such as sep={best}"
        )
    return best


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    # Unless strict, the reader lets one stray quote swallow the lines after it in silence.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            fields = next(reader)
        except csv.Error:
            fields = _padded_fields(lines[start : reader.line_num], separator, start + 1)
        cells: list[Cell] = [tidy(field) for field in fields]
        if any(cells):
            yield Row(start + 1, cells)


def _padded_fields(lines: list[str], separator: str, number: int) -> list[str]:
    """Reads a row whose only fault is a space after a closing quote."""
    unpadded = (_SPACE_AFTER_QUOTE.sub('"', line) for line in lines)
    try:
        (fields,) = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
    except (csv.Error, ValueError):
        raise CodeFileError(
            f"Line {number} has a double quote that does not close at the end of its cell, "
            f"or a cell of over {csv.field_size_limit():,} characters."
        ) from None
    return fields
