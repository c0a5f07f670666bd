"""Lines of words among the codes: the headings of sections, and remarks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

from pools.codefiles.looks import has_digit, is_link, is_words, may_be_code, outline
from pools.codefiles.table import SAMPLE_ROWS, Row

HEADING = "The line reads like a heading or a remark. If it is a code, import it by itself."
# Codes of one length from here on come from a machine, which puts no word among them.
MACHINE_MADE = 10
_SERIAL = re.compile(r"\w+(?:[- ]\w+)+|\w{8,}", re.ASCII)


def find_headings(rows: list[Row], column: int) -> list[Row]:
    """None in a file whose codes are themselves words, since nothing would tell them apart."""
    sample = [text for _, text in islice(_texts(rows, column), SAMPLE_ROWS)]
    codes = [text for text in sample if _is_plainly_code(text)]
    # A heading has at least one code below it, and the first may have a title above it.
    if not codes or 2 * len(codes) + 1 < len(sample):
        return []
    suspects = [(row, text) for row, text in _texts(rows, column) if may_be_heading(text)]
    if not suspects:
        return []
    is_heading = _judge(codes)
    after_gap = {b.line for a, b in pairwise(rows) if b.line > a.line + 1}
    if 2 * len(after_gap) > len(rows):
        after_gap = set()
    if after_gap:
        after_gap.add(rows[0].line)
    return [row for row, text in suspects if is_heading(text, row.line in after_gap)]


def are_made_up(rows: list[Row], column: int) -> bool:
    """Whether the codes have no common form and no gaps, so that a word is as good as any."""
    if len(rows[0].cells) == 1 and rows[-1].line - rows[0].line >= len(rows):
        return False
    sample = [text for _, text in islice(_texts(rows, column), SAMPLE_ROWS)]
    codes = [text for text in sample if _is_plainly_code(text)]
    forms = Counter(outline(code) for code in codes if _SERIAL.fullmatch(code) or is_link(code))
    alike = max(forms.values(), default=0)
    return alike < 2 or 2 * alike <= len(codes)


def may_be_heading(text: str) -> bool:
    return " " in text or text.endswith(":") or not has_digit(text)


def _texts(rows: list[Row], column: int) -> Iterator[tuple[Row, str]]:
    return ((row, cell) for row in rows if (cell := row.cell(column)) and isinstance(cell, str))


def _is_plainly_code(text: str) -> bool:
    in_groups = "x-x-x" in outline(text)
    return may_be_code(text) and not text.endswith(":") and (has_digit(text) or in_groups)


def _judge(codes: list[str]) -> Callable[[str, bool], bool]:
    def usual(trait: Callable[[str], object]) -> set[object]:
        """What a few of the lines have may be just what sets the headings apart."""
        counts = Counter(map(trait, codes))
        return {value for value, count in counts.items() if 3 * count > len(codes)}

    forms = usual(lambda code: (len(code), outline(code)))
    machine_made = len(forms) == 1 and any(
        len(code) >= MACHINE_MADE and (len(code), outline(code)) in forms for code in codes
    )
    capitals = all(code == code.upper() for code in codes)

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
