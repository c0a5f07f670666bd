"""What counts as a code."""

import re

from pools.codes.files.table import Cell, Damaged
from pools.kit.spreadsheets import constant_text

# Room for a redemption link, and still a small part of one Telegram message.
MAX_CODE_LENGTH = 256

_MEND = "Format the column as text and paste the codes again."
ROUNDED = f"A spreadsheet has turned the code into a number and changed its digits. {_MEND}"
DATE = f"A spreadsheet has turned the code into a date or a time. {_MEND}"
NOT_TEXT = f"The cell holds an error or a truth value, not a code. {_MEND}"
NO_VALUE = (
    "The cell holds a formula with no value. Open the file in a spreadsheet, "
    "let it calculate, and save it again."
)
STRUCK = "The cell is struck through, as if used. If it is good, take the line off it."

# What comes along unseen when text is copied from a page or a document.
_UNSEEN = str.maketrans(
    "\u00a0\u2007\u2009\u202f",
    "    ",
    "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\ufeff",
)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# Only the spellings that spreadsheets write: 12E34, 10-11-12 and MAR-25 are good codes.
_DAMAGE = re.compile(
    rf"""
    (?P<rounded> \d(?:[.,]\d+)?[Ee]\+\d+ | \d[.,]\d+[Ee]-?\d+ | \d+\.0 )
    | (?P<date>
        (?: {_YEAR}[-/](?:0[1-9]|1[0-2])[-/]{_DAY} | {_DAY}[./]{_DAY}[./]{_YEAR}
          | {_DAY}/{_DAY}/\d\d | {_DAY}-{_MONTH}(?:-\d\d|-{_YEAR})? | {_MONTH}-\d\d )
        (?:[ T]\d\d?:\d\d.*)? )
    | (?P<error> \#(?:N/A|NAME\?|(?:VALUE|REF|NUM|NULL|DIV/0)!|\#\#+) )
    | (?P<formula> =[A-Z][A-Z.]+\(.*\) )
    | (?P<rule> [-=_*`~.]+ )
    """,
    re.VERBOSE,
)
# Most codes are letters, digits and hyphens, and need no other check unless they begin as a date.
_ORDINARY = re.compile(r"(?![A-Za-z]{3}-|\d{1,4}-)[A-Za-z0-9][A-Za-z0-9-]{0,99}")
_REASONS: dict[str | None, str] = {
    "rounded": ROUNDED,
    "date": DATE,
    "error": NOT_TEXT,
    "formula": NO_VALUE,
    "rule": "The line is only punctuation.",
}


def tidy(text: str) -> str:
    return (text if text.isascii() else text.translate(_UNSEEN)).strip()


def clean_code(text: str) -> str:
    """Returns the code without stray spaces, or raises ValueError with the reason."""
    code = tidy(text)
    if not code:
        raise ValueError("The code is empty.")
    if len(code) > MAX_CODE_LENGTH:
        raise ValueError(f"The code is longer than {MAX_CODE_LENGTH} characters.")
    if not code.isprintable():
        raise ValueError("The code holds a line break, a tab or another control character.")
    if "\N{REPLACEMENT CHARACTER}" in code:
        raise ValueError("The code has lost a character to a wrong encoding.")
    return code


def damage_to(cell: Cell) -> str | None:
    if isinstance(cell, Damaged):
        return cell.reason
    damage = _DAMAGE.fullmatch(cell)
    return _REASONS[damage.lastgroup] if damage else None


def code_in(cell: Cell) -> str:
    """As `clean_code`, for a cell that may have been through a spreadsheet."""
    if isinstance(cell, str) and _ORDINARY.fullmatch(cell):
        return cell
    if isinstance(cell, str) and (constant := constant_text(cell)) is not None:
        return clean_code(constant)
    if (reason := damage_to(cell)) or not isinstance(cell, str):
        raise ValueError(reason)
    return clean_code(cell)
