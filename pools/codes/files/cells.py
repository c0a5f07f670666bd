"""What one cell holds: a code, the name of a column of codes, or something else."""

import re

from pools.kit.spreadsheets import constant_text
from pools.kit.tables.rows import Cell, NotText, Wanted, has_digit, is_words, tidy

# This leaves room for a redemption link, and is still a small part of one Telegram message.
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

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# These are only the spellings that spreadsheets write, since 12E34 and MAR-25 are good codes.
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
_REASONS: dict[str | NotText | None, str] = {
    NotText.ROUNDED: ROUNDED,
    NotText.DATE: DATE,
    NotText.ERROR: NOT_TEXT,
    NotText.TRUE: NOT_TEXT,
    NotText.FALSE: NOT_TEXT,
    NotText.UNCALCULATED: NO_VALUE,
    NotText.STRUCK_THROUGH: STRUCK,
    "rounded": ROUNDED,
    "date": DATE,
    "error": NOT_TEXT,
    "formula": NO_VALUE,
    "rule": "The line is only punctuation.",
}


# A shorter value is far more often a row number, an amount or a region than a code.
SHORTEST_CODE = 4
# Codes that all have one length of at least this come from a machine, and none of them is a word.
MACHINE_MADE = 10

_RUN = re.compile(r"[^\W_]+")
_PROMO = re.compile(r"[^\W\d_]{3,}_?[1-9]\d{0,3}")
_AMOUNT = re.compile(r"[$€£]?\d+[.,]\d\d?[$€£%]?|[$€£]\d+|\d+[$€£%]")
_ADDRESS = re.compile(r"[\w.+-]*@[\w-]+(?:\.[\w-]+)*")

# "Country code" and "Product code" are left out: they head columns of something else.
_CODE_NAME = re.compile(
    r"""
    (?: (?: access | activation | cd | coupon | discount | game | gift(?:\W?card)? | invite
          | licen[cs]e | product(?=.?key) | promo(?:tion|tional)? | redeem | redemption | serial
          | steam | ticket | voucher ) [ _-]? )?
    (?:code|key)s?
    | (?:coupon|voucher|serial|licen[cs]e) (?: s | [ _-]? (?:no|nr|num|numbers?) \.? )?
    | (?:промо-?)?код[ыи]? | ключ[иі]? | c[oó]digos? | (?:clave|chave)s? | kode | کد
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_CODES = re.compile(
    r"(?:area|bar|country|currency|item|language|order|post(?:al)?|product|region|sku|zip).?code"
)
# Names of columns are often made of these words, as in `PIN_VALUE` and `Column1`.
_NAME_PART = re.compile(
    r"(?<![a-z])(?:code|key|serial|coupon|voucher|licen[cs]e|token|pin|password|secret|number"
    r"|value|column|field)s?(?![a-z])"
)


def clean_code(text: str) -> str:
    """Returns the code without stray spaces, or raises ValueError with the reason."""
    code = tidy(text).replace("\u200c", "").replace("\u200d", "")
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
    if isinstance(cell, NotText):
        return _REASONS[cell]
    damage = _DAMAGE.fullmatch(cell)
    return _REASONS[damage.lastgroup] if damage else None


def code_in(cell: Cell) -> str:
    """Like `clean_code`, but it also refuses what a spreadsheet has damaged."""
    if isinstance(cell, str) and _ORDINARY.fullmatch(cell):
        return cell
    if isinstance(cell, str) and (constant := constant_text(cell)) is not None:
        return clean_code(constant)
    if (reason := damage_to(cell)) or not isinstance(cell, str):
        raise ValueError(reason)
    return clean_code(cell)


def may_be_code(text: str) -> bool:
    if len(text) < SHORTEST_CODE or damage_to(text):
        return False
    return is_link(text) or not (
        is_words(text) or _AMOUNT.fullmatch(text) or _ADDRESS.fullmatch(text)
    )


def is_promo(text: str) -> bool:
    """Whether it is a word and a number, as in `SAVE10` and `SUMMER2026`."""
    return _PROMO.fullmatch(text) is not None


def is_link(text: str) -> bool:
    return text.startswith(("https://", "http://", "www."))


def outline(text: str) -> str:
    """The pattern of its groups, which is `x-x` for both `MP-9` and `AB12-CD34`."""
    return _RUN.sub("x", text)


def names_codes(cell: Cell, column: str | None) -> bool:
    """Whether the cell is the name that was asked for, or a usual name of a column of codes."""
    return is_named(cell, column) or bool(_CODE_NAME.fullmatch(name_in(cell)))


def mentions_codes(cell: Cell) -> bool:
    """Whether a header such as `GOG key` has a usual name of codes among its words."""
    name = name_in(cell)
    return not _OTHER_CODES.search(name) and any(map(_CODE_NAME.fullmatch, _RUN.findall(name)))


def is_plainly_code(text: str) -> bool:
    in_groups = "x-x-x" in outline(text)
    return may_be_code(text) and not text.endswith(":") and (has_digit(text) or in_groups)


def is_named(cell: Cell, column: str | None) -> bool:
    if column is None or column.strip().isdecimal():
        return False
    return bool(name_in(cell)) and name_in(cell) == name_in(column)


def name_in(cell: Cell) -> str:
    return " ".join(cell.casefold().strip("#*: ").split()) if isinstance(cell, str) else ""


def has_part_of_a_name(text: str) -> bool:
    return bool(_NAME_PART.search(text.casefold()))


def codes_in(column: str | None) -> Wanted:
    return Wanted("codes", lambda text: names_codes(text, column))
