"""Plain text and CSV. A list with one value on each line is a table of one column."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import webencodings

from pools.kit.tables.rows import (
    HEAD_ROWS,
    MAX_CELLS,
    MAX_LINES,
    MAX_ROWS,
    SAMPLE_ROWS,
    Cell,
    FileError,
    Row,
    Table,
    Wanted,
    in_ranges,
    is_words,
    tidy,
)

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,; \t]*\s*', re.IGNORECASE)
_SPACE_AFTER_QUOTE = re.compile(r'"[^\S\t\r\n]+')
_ENCODING_HINT = "Save it as UTF-8, or set encoding to the one it has, such as cp1251 or utf-16."


def read_text(data: bytes, wanted: Wanted, encoding: str | None) -> Table:
    text = _decoded(data, encoding)
    # Control-Z ends the files of old Windows tools.
    lines = list(islice(io.StringIO(text.rstrip("\x1a"), newline=None), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise wanted.too_large()
    if len(lines) - lines.count("\n") > MAX_ROWS:
        raise wanted.too_many()
    if sum(map(text.count, SEPARATORS)) > MAX_CELLS:
        raise wanted.too_large()

    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])):
        return Table(list(_rows(["\n", *lines[1:]], declared[1])), [], delimited=True)
    separator = _find_separator(lines, wanted)
    rows = list(_rows(lines, separator))
    notes = [] if separator == "\t" else _settle_ends(rows, lines, separator, wanted)
    return Table(rows, notes, delimited=True)


def _decoded(data: bytes, encoding: str | None) -> str:
    """Without an encoding the text is UTF-8, or whatever its byte-order mark says."""
    problem = f"The file is not {encoding or 'UTF-8'} text"
    try:
        text = (
            data.decode(encoding) if encoding else webencodings.decode(data, "utf-8", "strict")[0]
        )
    except LookupError:
        raise FileError(f"There is no text encoding named {encoding!r}.") from None
    except UnicodeError:
        raise FileError(f"{problem}. {_ENCODING_HINT}") from None
    if "\0" in text:
        raise FileError(f"{problem}: it holds NUL. {_ENCODING_HINT}")
    return text


def _settle_ends(rows: list[Row], lines: list[str], separator: str, wanted: Wanted) -> list[str]:
    """Decide what a separator at the start or end of a line is, and return the notes on it.

    If every line has one, it marks an empty column. If only a few do, it is a character of their
    values, and those `rows` are changed to include it.
    """
    if all(len(row.cells) == 1 for row in rows):
        return []
    values = [row for row in rows if not all(is_words(str(cell)) for cell in row.cells if cell)]
    if any(len(row.filled_columns()) > 1 for row in values):
        return []
    header = next((row for row in rows[:HEAD_ROWS] if _is_header(row, wanted)), None)
    if header and len(header.cells) > 1:
        return []
    values = [row for row in values if row is not header]
    marked = [row for row in values if len(row.cells) > 1 and '"' not in lines[row.line - 1]]
    if not marked:
        return []
    name = SEPARATORS[separator]
    # A list that is typed by hand has none after its last item.
    everywhere = marked == values or (len(marked) > 1 and marked == values[:-1])
    if everywhere and (header is None or separator == ","):
        return [f"Took the {name} at the ends of the lines for separators."]
    where = in_ranges(row.line for row in marked)
    if 2 * len(marked) > len(values):
        raise FileError(
            f"Some lines begin or end with {name}, and others do not: see {where}. If these are "
            f"part of the {wanted.noun}, put each line in double quotes. If not, add a first line "
            f"sep={separator}"
        )
    for row in marked:
        row.cells[:] = [tidy(lines[row.line - 1])]
    return [f"Kept the {name} at the ends of these lines as part of the {wanted.noun}: {where}."]


def _is_header(row: Row, wanted: Wanted) -> bool:
    return any(wanted.names(str(cell)) for cell in row.cells)


def _find_separator(lines: list[str], wanted: Wanted) -> str:
    """Prefer a separator that leaves a known header in a cell, then one that splits most lines."""
    sample = list(islice(filter(tidy, lines), SAMPLE_ROWS))
    scores = {}
    for separator in SEPARATORS:
        try:
            rows = list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue  # A cell is far too long. `_rows` reports that, with its line.
        split = {number: row for number, row in enumerate(rows) if len(row) > 1}
        named = [
            number
            for number, row in split.items()
            if number < HEAD_ROWS and any(wanted.names(tidy(cell)) for cell in row)
        ]
        # Bars do occur in codes, so they count as separators only under a known header.
        if split and (named or separator != "|"):
            # If two lines have a known name, the upper one is a title, so the lower wins.
            scores[separator] = (bool(named), len(split), named[-1:])
    if not scores:
        return ","
    best, *rivals = (each for each, score in scores.items() if score == max(scores.values()))
    if rivals:
        raise FileError(
            f"The columns could be separated by {SEPARATORS[best]} or by {SEPARATORS[rivals[0]]}. "
            f"Add a header that names the {wanted.noun}, or a first line such as sep={best}"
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
        raise FileError(
            f"Line {number} has a double quote that does not close at the end of its cell, "
            f"or a cell of over {csv.field_size_limit():,} characters."
        ) from None
    return fields
