"""What a cell looks like to a person: a code, words, or something else that stands beside codes."""

import re

from pools.codes.files.cells import damage_to

# Shorter ones are row numbers, amounts and regions far more often than codes.
SHORTEST_CODE = 4

_LETTERS = re.compile(r"(?<![\w-])[^\W\d_]{2,}(?!\w)")
_RUN = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")
_PROMO = re.compile(r"[^\W\d_]{3,}_?[1-9]\d{0,3}")
_AMOUNT = re.compile(r"[$€£]?\d+[.,]\d\d?[$€£%]?|[$€£]\d+|\d+[$€£%]")
_ADDRESS = re.compile(r"[\w.+-]*@[\w-]+(?:\.[\w-]+)*")


def is_words(text: str) -> bool:
    """As in `Europe`, `Night Ferry 2` and `欧洲`. One word in a single case could be a code."""
    words = [word for word in _LETTERS.findall(text) if not word.isupper()]
    if " " in text:
        return any(word.istitle() or word.islower() or _has_no_case(word) for word in words)
    return not has_digit(text) and any(word.istitle() or _has_no_case(word) for word in words)


def may_be_code(text: str) -> bool:
    if len(text) < SHORTEST_CODE or damage_to(text):
        return False
    return is_link(text) or not (
        is_words(text) or _AMOUNT.fullmatch(text) or _ADDRESS.fullmatch(text)
    )


def is_promo(text: str) -> bool:
    """A word and a number, as in `SAVE10` and `SUMMER2026`."""
    return _PROMO.fullmatch(text) is not None


def is_link(text: str) -> bool:
    return text.startswith(("https://", "http://", "www."))


def has_digit(text: str) -> bool:
    return _DIGIT.search(text) is not None


def outline(text: str) -> str:
    """`x-x` for both `MP-9` and `AB12-CD34`."""
    return _RUN.sub("x", text)


def _has_no_case(word: str) -> bool:
    return word.lower() == word.upper()
