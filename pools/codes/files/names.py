"""What people call a column of codes."""

import re

from pools.codes.files.table import Cell, Wanted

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
# What the names of columns are put together from, as in `PIN_VALUE` and `Column1`.
_NAME_PART = re.compile(
    r"(?<![a-z])(?:code|key|serial|coupon|voucher|licen[cs]e|token|pin|password|secret|number"
    r"|value|column|field)s?(?![a-z])"
)


def names_codes(cell: Cell, column: str | None) -> bool:
    """Whether the cell is the name that was asked for, or a usual name of a column of codes."""
    return is_named(cell, column) or bool(_CODE_NAME.fullmatch(name_in(cell)))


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
