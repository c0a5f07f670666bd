"""Lines of words among the codes: the headings of sections, and remarks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from pools.codes.files.cells import (
    MACHINE_MADE,
    is_link,
    is_plainly_code,
    is_promo,
    outline,
)
from pools.kit.spreadsheets import constant_text
from pools.kit.tables.rows import SAMPLE_ROWS, Row, has_digit, is_words

HEADING = "The line reads like a heading or a remark. If it is a code, import it by itself."
_SERIAL = re.compile(r"\w+(?:[- ]\w+)+|\w{8,}", re.ASCII)
# Punctuation marks a line as a heading or a remark, as in `EU:`,
# `# Europe`, `[EU]` and `AB-1 (used)`.
_MARKED = re.compile(r"^[-#*=_]|[]):]$")


class Headings(NamedTuple):
    sure: list[Row]
    # These are just as likely to be codes that somebody made up, such as WELCOME.
    doubtful: list[Row]


def find_headings(rows: list[Row], column: int) -> Headings:
    """Finds none in a file whose codes are words themselves, since nothing tells them apart.

    A line of plain words is surely a heading if two of these hold: it is written unlike the codes,
    the codes are serial numbers, and it stands where a heading would.
    """
    found = Headings([], [])
    sample = [text for _, text in islice(_texts(rows, column), SAMPLE_ROWS)]
    codes = [text for text in sample if is_plainly_code(text)]
    # Each heading has a code below it, so in a list with headings about half the lines are codes.
    if not codes or 2 * len(codes) + 1 < len(sample):
        return found
    suspects = [(row, text) for row, text in _texts(rows, column) if may_be_heading(text)]
    if not suspects:
        return found
    reads_like_one, after_gap = _heading_test(codes), _after_gaps(rows)
    suspects = [
        (row, text)
        for row, text in suspects
        # An export writes ="..." round a code that a spreadsheet would misread.
        if constant_text(text) is None and reads_like_one(text, row.line in after_gap)
    ]
    headings = [row for row, _ in suspects]
    in_sections, serials = are_sections(headings, rows, column), _are_serials(codes)
    capitals, spaces = _in_capitals(codes), 2 * sum(" " in code for code in codes) > len(codes)
    has_form = serials or 2 * sum(map(is_promo, codes)) > len(codes)
    for row, text in suspects:
        marked, spaced = bool(_MARKED.search(text)), " " in text
        unlike = marked or (spaced and not spaces) or (is_words(text) and (capitals or spaced))
        placed = (in_sections or row.line in after_gap) and row is not rows[-1]
        is_sure = (marked and has_form) or unlike + serials + placed >= 2
        (found.sure if is_sure else found.doubtful).append(row)
    return found


def are_sections(headings: list[Row], rows: list[Row], column: int) -> bool:
    """Whether the first line is a heading, and another follows further down, below some codes."""
    top = list(islice((row for row in rows if row.cell(column)), len(headings)))
    return bool(headings) and headings[0] is top[0] and headings != top


def may_be_heading(text: str) -> bool:
    return " " in text or text.endswith(":") or not has_digit(text)


def _texts(rows: list[Row], column: int) -> Iterator[tuple[Row, str]]:
    return ((row, cell) for row in rows if (cell := row.cell(column)) and isinstance(cell, str))


def _are_serials(codes: list[str]) -> bool:
    serials = (c for c in codes if is_link(c) or (_SERIAL.fullmatch(c) and not is_promo(c)))
    alike = max(Counter(map(outline, serials)).values(), default=0)
    return alike > 1 and 2 * alike > len(codes)


def _in_capitals(codes: list[str]) -> bool:
    return all(code == code.upper() for code in codes)


def _after_gaps(rows: list[Row]) -> set[int]:
    """The lines that follow an empty one. There are none if the whole file is double-spaced."""
    lines = {b.line for a, b in pairwise(rows) if b.line > a.line + 1}
    return lines | {rows[0].line} if 0 < 2 * len(lines) <= len(rows) else set()


def _heading_test(codes: list[str]) -> Callable[[str, bool], bool]:
    def usual(trait: Callable[[str], object]) -> set[object]:
        """The values that over a third of the codes have. A rarer one may mark a heading."""
        counts = Counter(map(trait, codes))
        return {value for value, count in counts.items() if 3 * count > len(codes)}

    forms = usual(lambda code: (len(code), outline(code)))
    machine_made = len(forms) == 1 and any(
        len(code) >= MACHINE_MADE and (len(code), outline(code)) in forms for code in codes
    )
    capitals = _in_capitals(codes)

    def is_heading(text: str, after_gap: bool) -> bool:
        spaced = " " in text
        if is_words(text) and (spaced or capitals):
            return True
        if (len(text), outline(text)) in forms or not any(map(str.isalpha, text)):
            return False
        if text.endswith(":") or (spaced and not text[0].isalnum()):
            return not any(code.endswith(":") or " " in code for code in codes)
        has_word = any(word.isalpha() for word in text.strip("[]()#*=-_").split())
        return has_word and (machine_made or after_gap)

    return is_heading
