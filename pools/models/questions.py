"""The questions that a pool asks. They lie in its row, so a claim needs no statement to read them.

A question is known by its text. An answer therefore never stands under words that were not asked,
however the list is edited.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.text import Truncator

MAX_QUESTIONS = 5
MAX_QUESTION = 200
MAX_CHOICES = 10
# A choice is the label of a button.
MAX_CHOICE = 64
MAX_ANSWER = 1000

_BAR = re.compile(r"(?<!\\)\|")
_SHAPE = 'Give a list such as [{"text": "Your size?", "choices": ["S", "M", "L"]}].'


class Question(NamedTuple):
    text: str
    # Without any, the answer is free text.
    choices: tuple[str, ...] = ()

    @property
    def tag(self) -> str:
        return tag_of(self.text)

    def choice_named(self, typed: str) -> str | None:
        return next((each for each in self.choices if _plainly(each) == _plainly(typed)), None)

    def as_stored(self) -> dict[str, Any]:
        return {"text": self.text, "choices": list(self.choices)}

    def as_line(self) -> str:
        return " | ".join(part.replace("|", r"\|") for part in (self.text, *self.choices))


def from_lines(lines: Iterable[str]) -> list[dict[str, Any]]:
    """Each is `Your size? | S | M | L`, or a text alone. The pool judges them."""
    split = (
        [one_line(part.replace(r"\|", "|")) for part in _BAR.split(line)]
        for line in lines
        if line.strip()
    )
    return [{"text": text, "choices": list(filter(None, choices))} for text, *choices in split]


def read_questions(stored: list[dict[str, Any]]) -> list[Question]:
    return [Question(each["text"], tuple(each.get("choices", ()))) for each in stored]


def tidied_questions(given: object) -> list[dict[str, Any]]:
    """As they are stored. Raises ValidationError."""
    if not isinstance(given, list):
        raise ValidationError(_SHAPE)
    if len(given) > MAX_QUESTIONS:
        raise ValidationError(f"Ask at most {MAX_QUESTIONS} questions. These are {len(given):,}.")
    questions = [_checked(each) for each in given]
    if twice := _repeated(question.text for question in questions):
        raise ValidationError(f"{quoted(twice)} is asked twice.")
    return [question.as_stored() for question in questions]


def tag_of(text: str) -> str:
    """What stands for a question or a choice where its text does not fit, as in a button's data."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def quoted(text: str) -> str:
    return f"“{Truncator(text).chars(60)}”"


def _checked(given: object) -> Question:
    match given:
        case {"text": str(text), "choices": list(choices), **other} if not other:
            pass
        case {"text": str(text), **other} if not other:
            choices = []
        case _:
            raise ValidationError(_SHAPE)
    if not all(isinstance(choice, str) for choice in choices):
        raise ValidationError(_SHAPE)
    question = Question(one_line(text), tuple(map(one_line, choices)))
    if not question.text:
        raise ValidationError("A question needs a text.")
    if any(unicodedata.category(c) in ("Cc", "Cs") for c in question.as_line()):
        raise ValidationError("Use no control characters in a question.")
    if flaw := _flaw_in(question):
        raise ValidationError(f"{quoted(question.text)}: {flaw}")
    return question


def _flaw_in(question: Question) -> str:
    text, choices = question
    if len(text) > MAX_QUESTION:
        return f"A question has at most {MAX_QUESTION} characters, and this one has {len(text):,}."
    if len(choices) == 1 or len(choices) > MAX_CHOICES:
        return f"Give 2 to {MAX_CHOICES} choices, or none for free text. It has {len(choices):,}."
    if not all(0 < len(choice) <= MAX_CHOICE for choice in choices):
        return f"A choice has 1 to {MAX_CHOICE} characters."
    if twice := _repeated(choices):
        return f"The choice {quoted(twice)} is there twice."
    return ""


def _repeated(texts: Iterable[str]) -> str:
    seen = set()
    for text in texts:
        if _plainly(text) in seen:
            return text
        seen.add(_plainly(text))
    return ""


def _plainly(text: str) -> str:
    return one_line(text).casefold()
