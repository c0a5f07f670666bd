"""Where in a table the codes are: in which column, and below which header."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_high

from pools.codes.files.cells import (
    MACHINE_MADE,
    has_part_of_a_name,
    is_named,
    is_plainly_code,
    is_promo,
    mentions_codes,
    name_in,
    names_codes,
    outline,
)
from pools.codes.files.columns import EVERY_COLUMN, code_columns, counts_rows, may_be_ids
from pools.codes.files.headings import are_sections, find_headings, may_be_heading
from pools.kit.tables.rows import (
    HEAD_ROWS,
    SAMPLE_ROWS,
    Cell,
    FileError,
    Row,
    has_digit,
    in_ranges,
)

_TOTAL = re.compile(r"(?:(?:grand )?total|итого|всего)(?:[: ].*)?", re.IGNORECASE)
# A line is probably words if it has one of these traits and none of the codes has it.
_WORD_TRAITS: list[Callable[[str], bool]] = [
    lambda text: " " in text,
    lambda text: text != text.upper(),
    lambda text: not text.isascii(),
    lambda text: "_" in text,
    has_part_of_a_name,
]


@dataclass(frozen=True)
class Layout:
    column: int
    start: int
    header: Row | None
    notes: list[str]

    def check(self, row: Row, *, may_shift: bool) -> None:
        """Raises ValueError if the row's cell in the column cannot be trusted to be a code."""
        if not row.cell(self.column):
            raise ValueError(f"The line has nothing in column {self.column + 1}.")
        if self.header is None:
            return
        if row.cells == self.header.cells:
            raise ValueError("The line repeats the header.")
        width = len(self.header.cells)
        # A separator left unquoted in a later cell cannot move the first of several columns.
        if may_shift and any(row.cells[width:]) and (self.column > 0 or width == 1):
            raise ValueError(
                "The line has more cells than the header. "
                "Put double quotes round a cell that holds a separator."
            )


def is_total(row: Row) -> bool:
    first = row.cells[row.filled_columns()[0]]
    return isinstance(first, str) and bool(_TOTAL.fullmatch(first))


def find_layout(rows: list[Row], column: str | None, header: bool | None) -> Layout:
    sample = rows[:SAMPLE_ROWS]
    column = (column or "").strip() or None
    head = [] if header is False else _possible_headers(sample)

    if named := _find_name(head, lambda row, index: is_named(row.cells[index], column)):
        return _layout(rows, *named)
    index = _position(column, sample) if column else None
    if usual := _find_usual_header(head, sample, index):
        top, index = usual
        if not column:
            _refuse_rival_columns(sample[top], index, sample[top + 1 :])
        if all(_is_title(row, index, sample) for row in sample[:top]):
            return _layout(rows, top, index)
        if not _has_sections(rows, index):
            if header:
                return _layout(rows, top, index)
            raise FileError(
                f"Line {rows[top].line} reads like a header, but what is above it reads like "
                "codes. Set header to yes to skip those lines, or to no to take every line."
            )

    notes: list[str] = []
    if index is None:
        index, notes = _only_column(rows)
    else:
        notes = _about_other_columns(sample, index)
    first = next(row for row in rows if row.cell(index))
    if header is False or not _has_sections(rows, index):
        if header:
            return _layout(rows, _find_unusual_header(sample, index), index)
        if header is None and _heads_a_table(sample, index):
            return _layout(rows, 0, index)
        if header is None and _stands_out(first, index, sample):
            raise FileError(
                f"Line {first.line} is unlike the codes below it, and may be a header or a title. "
                "Set header to yes to skip it, or to no to take it as a code."
            )
    taken = f"Took the codes from column {index + 1}, with no header."
    return Layout(index, 0, None, [taken, *notes])


def _has_sections(rows: list[Row], index: int) -> bool:
    if not may_be_heading(str(next((row.cell(index) for row in rows if row.cell(index)), ""))):
        return False
    return are_sections(find_headings(rows, index).sure, rows, index)


def _layout(rows: list[Row], top: int, index: int) -> Layout:
    notes = [f"Took the codes from column {index + 1}, below the header on line {rows[top].line}."]
    if top:
        notes.append(f"Lines skipped above the header: {top}.")
    notes += _about_other_columns(rows[top + 1 : SAMPLE_ROWS], index)
    return Layout(index, top + 1, rows[top], notes)


def _about_other_columns(rows: list[Row], index: int) -> list[str]:
    others = in_ranges(each + 1 for each in code_columns(rows) if each != index)
    return [f"Other columns that look like codes, and were not taken: {others}."] if others else []


def _form(cell: Cell) -> tuple[int, str] | None:
    """The length and outline of a cell that is surely a code, and None for any other cell."""
    is_code = isinstance(cell, str) and is_plainly_code(cell) and " " not in cell
    return (len(str(cell)), outline(str(cell))) if is_code else None


def _possible_headers(sample: list[Row]) -> list[Row]:
    """The top rows, with those emptied that hold a code like the one above or below it.

    Such a row is data even if another of its cells says `key`.
    """

    def is_data(number: int, row: Row) -> bool:
        neighbours = [*sample[max(number - 1, 0) : number], *sample[number + 1 : number + 2]]
        return any(
            (form := _form(row.cells[index]))
            and not names_codes(row.cells[index], None)
            and not has_part_of_a_name(str(row.cells[index]))
            and any(_form(other.cell(index)) == form for other in neighbours)
            for index in row.filled_columns()
        )

    head = enumerate(sample[:HEAD_ROWS])
    return [Row(row.line, [""]) if is_data(number, row) else row for number, row in head]


def _heads_a_table(sample: list[Row], index: int) -> bool:
    """Whether the first row is several words above a column of machine-made codes."""
    first, *below = sample
    forms = {(len(text), outline(text)) for row in below if (text := str(row.cell(index)))}
    return (
        len(first.filled_columns()) > 1
        and not any(has_digit(str(cell)) for cell in first.cells)
        and len(forms) == 1
        and forms.pop()[0] >= MACHINE_MADE
        and _stands_out(first, index, sample)
    )


def _refuse_rival_columns(header: Row, index: int, below: list[Row]) -> None:
    rivals = [each for each in code_columns(below) if mentions_codes(header.cell(each))]
    if len(candidates := sorted({index, *rivals})) > 1:
        raise _which_column(header, candidates)


def _which_column(header: Row, candidates: list[int]) -> FileError:
    return FileError(
        f"By the header on line {header.line}, the codes could be in column "
        f"{' or '.join(str(index + 1) for index in candidates)}. Set column to one of these."
    )


def _find_name(head: list[Row], matches: Callable[[Row, int], bool]) -> tuple[int, int] | None:
    """The row and column of the first cell that matches."""
    for top, row in enumerate(head):
        found = [index for index in row.filled_columns() if matches(row, index)]
        if len(found) > 1:
            raise _which_column(row, found)
        if found:
            return top, found[0]
    return None


def _find_usual_header(
    head: list[Row], sample: list[Row], index: int | None
) -> tuple[int, int] | None:
    """The row that has a usual name for codes, and the column of the codes."""

    def heads_codes(row: Row, index: int) -> bool:
        below = [each for each in sample if each.line > row.line]
        return names_codes(row.cells[index], None) and not counts_rows(below, index)

    several_columns = median_high(len(row.filled_columns()) for row in sample) > 1
    for top, row in enumerate(head):
        if not _has_usual_name(row):
            continue
        # "Game keys" can head the codes or be the title of the table. A bare "Key" is no title.
        lone = several_columns and len(row.filled_columns()) == 1
        bare = any(name_in(cell) in ("code", "key") for cell in row.cells)
        if not bare and (lone or _has_header_below(row, head[top + 1 :])):
            continue
        if index is not None:
            return top, index
        if found := _find_name([row], heads_codes):
            return top, found[1]
    return None


def _has_usual_name(row: Row) -> bool:
    return any(names_codes(cell, None) for cell in row.cells)


def _has_header_below(row: Row, below: list[Row]) -> bool:
    for later in below:
        if _has_usual_name(later):
            return later.cells != row.cells
        if " " not in str(later.cells[0]):
            break
    return False


def _find_unusual_header(sample: list[Row], index: int) -> int:
    """The first row that is not a title. A title has a space, and more words below it."""
    for top, row in enumerate(sample[:-1]):
        cell = row.cell(index)
        if cell and not (" " in str(cell) and _stands_out(sample[top + 1], index, sample)):
            return top
    return 0


def _position(column: str, sample: list[Row]) -> int:
    number = 0
    if re.fullmatch(r"[0-9]{1,5}", column):
        number = int(column)
    elif re.fullmatch(r"[A-Za-z]{1,2}", column):
        from openpyxl.utils import column_index_from_string  # Slow to load, and seldom needed.

        number = column_index_from_string(column)
    if not number or not any(row.cell(number - 1) for row in sample):
        raise FileError(
            f"The file has no column {column!r}, or it is empty. "
            "Set column to a name in the header, a number from 1, or a letter."
        )
    return number - 1


def _only_column(rows: list[Row]) -> tuple[int, list[str]]:
    """Finds the only column that is filled, or else the only one that looks like codes."""
    first = rows[0].filled_columns()[0]
    # Most files have one cell a line, and a look at each line's length is far quicker.
    others = (row for row in rows if first or len(row.cells) > 1)
    wider = next((row for row in others if row.filled_columns() != [first]), None)
    if wider is None:
        return first, []
    sample = rows[:SAMPLE_ROWS]
    # If only a few lines have a separator, it may be part of a code or begin a remark.
    is_table = 2 * sum(row.filled_columns()[-1] > 0 for row in sample) > len(sample)
    candidates = code_columns(sample)
    if is_table and len(candidates) == 1 and not may_be_ids(sample, candidates[0]):
        return candidates[0], ["No other column looks like codes."]
    raise FileError(
        f"The file has several columns (see line {wider.line}), and no header says which "
        f"holds the codes. Set column to its name, number or letter, or to {EVERY_COLUMN} if "
        "every cell is a code. If the codes themselves hold commas or semicolons, put each in "
        "double quotes on its own line."
    )


def _is_title(row: Row, index: int, sample: list[Row]) -> bool:
    cell = row.cell(index)
    if not isinstance(cell, str) or not cell or " " in cell:
        return True
    return _has_usual_name(row) or _stands_out(row, index, sample)


def _stands_out(row: Row, index: int, sample: list[Row]) -> bool:
    """Whether the row's cell looks like words, beside the codes further down."""
    text = row.cell(index)
    # The lower half is clear of titles, however many lines they take.
    lower = (each.cell(index) for each in sample[len(sample) // 2 :] if each.line > row.line)
    codes = [cell for cell in lower if cell and isinstance(cell, str)]
    if not isinstance(text, str) or not text:
        return False
    if names_codes(text, None):
        return True
    if not codes:
        return False
    if text.isupper() and is_promo(text) and 2 * sum(map(is_promo, codes)) > len(codes):
        return False  # COUPON10 above SAVE20 is no name of a column.
    if any(trait(text) and not any(map(trait, codes)) for trait in _WORD_TRAITS):
        return True
    return (
        not has_digit(text)
        and all(len(code) != len(text) for code in codes)
        and 2 * sum(map(has_digit, codes)) > len(codes)
    )
