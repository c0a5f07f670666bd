"""Finding codes by their looks: in one column of several, along a line, or after bullets."""

import re

from pools.codes.files.cells import (
    DATE,
    damage_to,
    is_link,
    may_be_code,
    names_codes,
    outline,
)
from pools.kit.tables.rows import HEAD_ROWS, SAMPLE_ROWS, Cell, Row, Table, is_words

EVERY_COLUMN = "all"
# Shorter groups with spaces between them are the parts of one code.
SHORTEST_SPACED_CODE = 8
LONGEST_ID = 5

_BULLET = re.compile(r"(?:[-*\N{BULLET}\N{EN DASH}]|\d{1,7}[.)]) +(?=\S)")


def code_columns(sample: list[Row]) -> list[int]:
    """The columns that could hold codes, except links that only repeat another column."""
    filled = sorted({index for row in sample for index in row.filled_columns()})
    found = [index for index in filled if _could_hold_codes([row.cell(index) for row in sample])]
    return [
        index
        for index in found
        if not any(_links_to(sample, index, other) for other in found if other != index)
    ]


def may_be_ids(sample: list[Row], index: int) -> bool:
    """Short numbers may be order numbers, and the real codes may be the words beside them."""
    return all(text.isdecimal() and len(text) <= LONGEST_ID for text in _texts(sample, index))


def counts_rows(rows: list[Row], index: int) -> bool:
    """Whether the column only counts the rows, as one with the header `Serial No` may do."""
    numbers = [text.rstrip(".") for text in _texts(rows, index)]
    beside = all(len(row.filled_columns()) > 1 for row in rows[:1])
    return beside and bool(numbers) and numbers[:3] == ["1", "2", "3"][: len(numbers)]


def listed_in_a_line(rows: list[Row]) -> list[Row] | None:
    """The file as one column, if all its codes are in its last line."""
    *above, last = rows[: HEAD_ROWS + 1]
    if last is not rows[-1] or not all(map(_is_caption, above)):
        return None
    texts = [cell for cell in last.cells if cell and isinstance(cell, str)]
    if len(texts) != len(last.filled_columns()):
        return None
    if len(texts) == 1:
        texts = texts[0].split()
        if any(len(text) < SHORTEST_SPACED_CODE and text.isalnum() for text in texts):
            return None
    # Two unlike cells are a code and its PIN, or the like.
    alike = len(texts) > 2 or (len(texts) == 2 and len(texts[0]) == len(texts[1]))
    if not alike or len(set(map(outline, texts))) > 1 or not all(map(may_be_code, texts)):
        return None
    if any(names_codes(text, None) for text in texts) or all(map(_is_a_word, texts)):
        return None  # This is a header with nothing below it.
    return in_one_column(above) + [Row(last.line, [text]) for text in texts]


def in_one_column(rows: list[Row]) -> list[Row]:
    return [Row(row.line, [cell]) for row in rows for cell in row.cells if cell]


def _is_caption(row: Row) -> bool:
    first, *more = (cell for cell in row.cells if cell)
    return not more and isinstance(first, str) and (is_words(first) or names_codes(first, None))


def _is_a_word(text: str) -> bool:
    return text.isalpha() and text.islower()


def _texts(rows: list[Row], index: int) -> list[str]:
    return [cell for row in rows if (cell := row.cell(index)) and isinstance(cell, str)]


def _could_hold_codes(cells: list[Cell]) -> bool:
    """Damaged codes count too. Otherwise another column would be taken in their place."""
    filled = [cell for cell in cells if cell]
    spoilt = sum(damage_to(cell) not in (None, DATE) for cell in filled)
    codes = [cell for cell in filled if isinstance(cell, str) and may_be_code(cell)]
    repeats_itself = len(codes) > 1 and 2 * len(set(codes)) <= len(codes)
    return 2 * (len(codes) + spoilt) >= len(filled) and not repeats_itself


def _links_to(sample: list[Row], links: int, codes: int) -> bool:
    pairs = ((str(row.cell(links)), str(row.cell(codes))) for row in sample)
    holding = [code in link for link, code in pairs if is_link(link) and not is_link(code)]
    return bool(holding) and all(holding)


def without_bullets(table: Table) -> Table:
    """Removes bullets or numbers only if most lines have one, since a lone `- 5` may be a code."""
    sample = table.rows[:SAMPLE_ROWS]
    if 2 * sum(_without_bullet(row) is not row for row in sample) <= max(len(sample), 2):
        return table
    note = "Left out the bullets or numbers before the codes."
    return table._replace(rows=list(map(_without_bullet, table.rows)), notes=[*table.notes, note])


def _without_bullet(row: Row) -> Row:
    first, *rest = row.cells
    if isinstance(first, str) and (mark := _BULLET.match(first)):
        return Row(row.line, [first[mark.end() :], *rest])
    return row
