"""Lengths of time as operators type and read them, such as "1 hour 30 min"."""

import re
from argparse import ArgumentTypeError
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import Truncator
from pytimeparse.timeparse import timeparse

SECONDS_IN = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60, "second": 1}
# This is room for every unit written out.
MAX_CHARACTERS = 80
HOW = "Write a number and its unit, such as “2 days” or “1 hour 30 min”."


def is_bare_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,18}", text.strip()))


def read(text: str, unit: str = "second") -> int:
    """How many of `unit` the text comes to. A bare number is that many."""
    if is_bare_number(text):
        return int(text)
    words = " ".join(word for word in text.lower().split() if word != "and")
    # The library would take 1:30 for a minute and a half, which is not what most people mean.
    is_clear = len(words) <= MAX_CHARACTERS and ":" not in words
    seconds = timeparse(words) if is_clear else None
    quoted = f"“{Truncator(text.strip()).chars(40)}”"
    if seconds is None or seconds < 0:
        raise ValidationError(f"{quoted}: {HOW}")
    count, rest = divmod(seconds, SECONDS_IN[unit])
    if rest:
        raise ValidationError(f"{quoted}: This is counted in whole {unit}s.")
    return int(count)


def in_words(count: int, unit: str = "second") -> str:
    """What `read` takes back. Weeks are used only where nothing is left over."""
    seconds, parts = count * SECONDS_IN[unit], []
    for name, length in SECONDS_IN.items():
        if seconds >= length and not (name == "week" and seconds % length):
            many, seconds = divmod(seconds, length)
            parts.append(f"{many} {name}{'' if many == 1 else 's'}")
    return " ".join(parts) or str(count)


def flag(unit: str = "second") -> dict[str, Any]:
    """What `add_argument` needs for a flag that takes a duration."""

    def duration(text: str) -> int:
        try:
            return read(text, unit)
        except ValidationError as error:
            raise ArgumentTypeError(error.messages[0]) from None

    return {"type": duration, "metavar": "DURATION"}
