"""What every format is read into, and the limits on it."""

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

TOO_MANY_CODES = f"The file is over the limit of {MAX_CODES:,} codes. Split it."
TOO_MANY_CELLS = (
    f"The file is over the limit of {MAX_LINES:,} lines or {MAX_CELLS:,} cells. "
    "Copy the codes to a file of their own."
)


class CodeFileError(ValueError):
    """The file as a whole cannot be used. The message says why, and what would settle it."""


@dataclass(frozen=True, slots=True)
class Damaged:
    """A workbook's cell that no longer holds what was typed into it."""

    reason: str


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
