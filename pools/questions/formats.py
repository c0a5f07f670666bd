"""Checking a typed answer, and bringing it into the one form in which it is stored."""

import re
import unicodedata
from contextlib import suppress

import phonenumbers
from babel import Locale
from babel.numbers import NumberFormatError, parse_decimal
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from pools.models.questions import AnswerType, Question

# The decimal parser would also take an exponent, "NaN" and underscores.
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]{0,29}")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=[0-9])\s(?=[0-9]{3}\b)")
# The minus sign, and the decimal and thousands separators of the Arabic script.
_SIGNS = str.maketrans("\u2212\u066b", "-.", "\u066c")


def normalised(question: Question, typed: str, language: str = "") -> str | None:
    """None if the question cannot take this text. `language` is that of a person in the bot."""
    if question.choices:
        return question.choice_named(typed, language)
    match question.type:
        case AnswerType.PHONE:
            return _phone(typed)
        case AnswerType.EMAIL:
            return _email(typed)
        case AnswerType.NUMBER:
            return _number(typed, language)
        case AnswerType.PHOTO:
            return None
    return typed or None


def _phone(typed: str) -> str | None:
    """It needs its country code, because nothing says in which country the person lives."""
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(re.sub(r"^00", "+", _ascii_digits(typed)))
        # Only the length is judged, since new ranges of numbers appear faster than releases.
        verdict = phonenumbers.is_possible_number_with_reason(number)
        if verdict == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


def _email(typed: str) -> str | None:
    with suppress(ValidationError):
        validate_email(typed)
        return typed
    return None


def _number(typed: str, language: str) -> str | None:
    """Their own language decides whether "1.500" is large or small. "1.5" is clear in any."""
    typed = _SPACE_IN_THOUSANDS.sub("", _ascii_digits(typed).translate(_SIGNS))
    if _NUMBER.fullmatch(typed):
        for locale in (Locale.parse(language or "en", sep="-"), "en", "de"):
            with suppress(NumberFormatError):
                return f"{parse_decimal(typed, locale, strict=True):f}"
    return None


def _ascii_digits(typed: str) -> str:
    return "".join(str(unicodedata.decimal(each, each)) for each in typed)
