"""The table that every format is read into, and the limits on its size."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

# A file is held in memory while it is imported, so its size is limited.
MAX_ITEMS = 1_000_000
MAX_BYTES = 50 * 2**20
# Empty cells and lines cost time too, and a small file can hold a great many.
MAX_CELLS = 20 * MAX_ITEMS
MAX_LINES = 3 * MAX_ITEMS
# The header is looked for in this many rows, which is more than any title takes.
HEAD_ROWS = 20
MAX_ROWS = MAX_ITEMS + HEAD_ROWS
# Enough rows to tell the separator, and what the file's values look like.
SAMPLE_ROWS = 200
# A message lists this many ranges of lines, so that it stays short.
RANGES_SHOWN = 10

# A report lists this many rejected lines. That shows the kind of fault, and keeps it short.
REJECTS_SHOWN = 20
TOO_BIG = f"The file is over the limit of {MAX_BYTES >> 20} MB. Split it."

# Odd spaces and invisible characters come along when text is copied from a page or a document.
_INVISIBLE = str.maketrans(
    "\u00a0\u2007\u2009\u202f", "    ", "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"
)
# A joiner is part of the spelling in Persian and in emoji, but means nothing after ASCII.
_STRAY_JOINERS = re.compile(r"(?<![^\x00-\x7f])[\u200c\u200d]+")
_LETTERS = re.compile(r"(?<![\w-])[^\W\d_]{2,}(?!\w)")
_DIGIT = re.compile(r"\d")


class FileError(Exception):
    """The file as a whole cannot be used. The message says why, and what would settle it."""


class Wanted(NamedTuple):
    """What a file is read for. `noun` is a plural, and `names` recognises its column's header."""

    noun: str
    names: Callable[[str], bool]

    def too_many(self) -> FileError:
        return FileError(f"The file is over the limit of {MAX_ITEMS:,} {self.noun}. Split it.")

    def too_large(self) -> FileError:
        return FileError(
            f"The file is over the limit of {MAX_LINES:,} lines or {MAX_CELLS:,} cells. "
            f"Copy the {self.noun} to a file of their own."
        )


class NotText(Enum):
    """A workbook's cell that cannot be taken as the text that someone typed into it."""

    ROUNDED = auto()
    DATE = auto()
    ERROR = auto()
    TRUE = auto()
    FALSE = auto()
    UNCALCULATED = auto()
    STRUCK_THROUGH = auto()


Cell = str | NotText


class Row(NamedTuple):
    line: int
    cells: list[Cell]

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    def filled_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


class Table(NamedTuple):
    """Its cells have been through `tidy`, and it has no empty rows."""

    rows: list[Row]
    notes: list[str]
    delimited: bool


@dataclass(frozen=True, slots=True)
class Rejected:
    line: int
    reason: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.reason}"


def tidy(text: str) -> str:
    if not text.isascii():
        text = _STRAY_JOINERS.sub("", text.translate(_INVISIBLE))
    return text.strip()


def is_words(text: str) -> bool:
    """True of `Europe`, `Night Ferry 2` and `欧洲`, but not of a word in a single case."""
    words = [word for word in _LETTERS.findall(text) if not word.isupper()]
    if " " in text:
        return any(word.istitle() or word.islower() or _has_no_case(word) for word in words)
    return not has_digit(text) and any(word.istitle() or _has_no_case(word) for word in words)


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def _has_no_case(word: str) -> bool:
    return word.lower() == word.upper()


def in_ranges(numbers: Iterable[int]) -> str:
    """Write the numbers as in `3, 5-9, 12`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1][1:] = [number]
        else:
            runs.append([number])
    shown = ", ".join("-".join(map(str, run)) for run in runs[:RANGES_SHOWN])
    return f"{shown} and more" if runs[RANGES_SHOWN:] else shown
