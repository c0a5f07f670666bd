"""What every format is read into, and the limits on it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

# An import is held in memory and stored in one transaction; these keep both within reason.
MAX_CODES = 1_000_000
MAX_BYTES = 50 * 2**20
# Empty cells and lines cost time too, and a small file can hold a great many.
MAX_CELLS = 20 * MAX_CODES
MAX_LINES = 3 * MAX_CODES
# The header is looked for in this many rows, which is more than any title takes.
HEAD_ROWS = 20
MAX_ROWS = MAX_CODES + HEAD_ROWS
# Enough rows to tell the separator, and what this file's codes look like.
SAMPLE_ROWS = 200
# A spreadsheet keeps fifteen digits of a number, and turns the rest into zeros.
FIRST_ROUNDED_NUMBER = 10**15
# Enough to find the place, in a message of one line.
RANGES_SHOWN = 10

_TOO_MANY = f"The file is over the limit of {MAX_CODES:,} {{0}}. Split it."
_TOO_LARGE = (
    f"The file is over the limit of {MAX_LINES:,} lines or {MAX_CELLS:,} cells. "
    "Copy the {0} to a file of their own."
)
TOO_MANY_CODES = _TOO_MANY.format("codes")
TOO_MANY_CELLS = _TOO_LARGE.format("codes")


class CodeFileError(ValueError):
    """The file as a whole cannot be used. The message says why, and what would settle it."""


class Wanted(NamedTuple):
    """What a file is read for: a plural noun, and whether a cell is a header's name for them."""

    noun: str
    names: Callable[[str], bool]

    def too_many(self) -> CodeFileError:
        return CodeFileError(_TOO_MANY.format(self.noun))

    def too_large(self) -> CodeFileError:
        return CodeFileError(_TOO_LARGE.format(self.noun))


@dataclass(frozen=True, slots=True)
class Damaged:
    """A workbook's cell that does not hold what was typed into it, or is crossed out."""

    reason: str
    # TRUE or FALSE, for a column that is meant to hold them.
    truth: bool | None = None


Cell = str | Damaged


class Row(NamedTuple):
    line: int
    cells: list[Cell]

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def filled_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


class Table(NamedTuple):
    """Cells are tidied, and empty rows left out."""

    rows: list[Row]
    notes: list[str]
    delimited: bool


def in_ranges(numbers: Iterable[int]) -> str:
    """Such as `3, 5-9, 12`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    shown = ", ".join("-".join(map(str, run)) for run in runs[:RANGES_SHOWN])
    return f"{shown} and more" if runs[RANGES_SHOWN:] else shown
