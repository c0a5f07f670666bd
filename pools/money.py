"""Prices that are paid outside Telegram. Each is kept as exact text, such as "25.00 EUR"."""

import re
from decimal import Decimal

from babel.numbers import get_currency_precision, is_currency
from django.core.exceptions import ValidationError

MAX_LENGTH = 32
# For a currency that ISO 4217 does not list, such as a coin.
MAX_PLACES = 9
_AMOUNT = r"(?P<whole>[0-9]{1,12})(?:(?P<mark>[.,])(?P<part>[0-9]{1,12}))?"
_CURRENCY = r"(?P<currency>[A-Z]{3,5})"


def tidied(text: str) -> str:
    """The price as it is stored. Raises ValidationError."""
    if not (typed := " ".join(text.upper().split())):
        return ""
    found = re.fullmatch(f"{_AMOUNT} ?{_CURRENCY}", typed) or re.fullmatch(
        f"{_CURRENCY} ?{_AMOUNT}", typed
    )
    if not found:
        raise ValidationError("Write an amount and the code of its currency, such as 25.00 EUR.")
    currency, part = found["currency"], found["part"] or ""
    if currency == "XTR":
        raise ValidationError("Give a price in Stars as the price in Stars, which Dibs collects.")
    is_listed = is_currency(currency)
    places = get_currency_precision(currency) if is_listed else min(len(part), MAX_PLACES)
    if len(part) == 3 and int(found["whole"]) and (found["mark"] == "," or places < 3):
        whole = found["whole"]
        raise ValidationError(
            f"“{text}” can be read in two ways. For thousands, write {whole}{part}."
        )
    if len(part.rstrip("0")) > places:
        raise ValidationError(f"An amount of {currency} has at most {places} decimal places.")
    if not (amount := Decimal(f"{found['whole']}.{part or 0}")):
        raise ValidationError("Leave the price empty if it is free.")
    return f"{amount:.{places}f} {currency}"


def split(price: str) -> tuple[Decimal, str]:
    amount, currency = price.split()
    return Decimal(amount), currency


def times(price: str, seats: int) -> str:
    """What so many seats cost. It is empty if they are free."""
    if not price:
        return ""
    amount, currency = split(price)
    return f"{amount * seats:f} {currency}"
