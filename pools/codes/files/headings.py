"""Lines of words among the codes: the headings of sections, and remarks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from pools.codes.files.looks import has_digit, is_link, is_promo, is_words, may_be_code, outline
from pools.codes.files.table import SAMPLE_ROWS, Row
from pools.kit.spreadsheets import constant_text

HEADING = "The line reads like a heading or a remark. If it is a code, import it by itself."
# Codes of one length from here on come from a machine, which puts no word among them.
MACHINE_MADE = 10
_SERIAL = re.compile(r"\w+(?:[- ]\w+)+|\w{8,}", re.ASCII)
# As in `EU:`, `# Europe`, `[EU]` and `AB-1 (used)`.
_MARKED = re.compile(r"^[-#*=_]|[]):]$")


class Headings(NamedTuple):
    sure: list[Row]
    # They are as likely to be codes that somebody made up, such as WELCOME.
    doubtful: list[Row]


def find_headings(rows: list[Row], column: int) -> Headings:
    """None in a file whose codes are themselves words, since nothing would tell them apart.

    Plain words need two of three signs: they are written unlike the codes, the codes are serials,
    and they stand where a heading would.
    """
    found = Headings([], [])
    sample = [text for _, text in islice(_texts(rows, column), SAMPLE_ROWS)]
    codes = [text for text in sample if _is_plainly_code(text)]
    # A heading has at least one code below it, and the first may have a title above it.
    if not codes or 2 * len(codes) + 1 < len(sample):
        return found
    suspects = [(row, text) for row, text in _texts(rows, column) if may_be_heading(text)]
    if not suspects:
        return found
    reads_like_one, after_gap = _judge(codes), _after_gaps(rows)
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


def _is_plainly_code(text: str) -> bool:
    in_groups = "x-x-x" in outline(text)
    return may_be_code(text) and not text.endswith(":") and (has_digit(text) or in_groups)


def _are_serials(codes: list[str]) -> bool:
    serials = (c for c in codes if is_link(c) or (_SERIAL.fullmatch(c) and not is_promo(c)))
    alike = max(Counter(map(outline, serials)).values(), default=0)
    return alike > 1 and 2 * alike > len(codes)


def _in_capitals(codes: list[str]) -> bool:
    return all(code == code.upper() for code in codes)


def _after_gaps(rows: list[Row]) -> set[int]:
    """The lines that open a block, unless most do."""
    lines = {b.line for a, b in pairwise(rows) if b.line > a.line + 1}
    return lines | {rows[0].line} if 0 < 2 * len(lines) <= len(rows) else set()


def _judge(codes: list[str]) -> Callable[[str, bool], bool]:
    def usual(trait: Callable[[str], object]) -> set[object]:
        """What a few of the lines have may be just what sets the headings apart."""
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
