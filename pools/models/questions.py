"""The questions that a pool asks. They lie in its row, so a claim needs no statement to read them.

A question is known by its text. An answer therefore never stands under words that were not asked,
however the list is edited. A translation is only another way to show the same question.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.utils.text import Truncator

from pools.languages import require_language

MAX_QUESTIONS = 5
MAX_QUESTION = 200
MAX_CHOICES = 10
# A choice is the label of a button.
MAX_CHOICE = 64
MAX_ANSWER = 1000

_BAR = re.compile(r"(?<!\\)\|")
# In a line, `[de]` before the text marks a translation, and `[phone, required]` after it gives the
# question's options. A backslash, as in `\[de]` and `[phone\]`, makes either an ordinary text.
_LANGUAGE = re.compile(r"^(\\*)(\[([A-Za-z][a-z](?:-[A-Za-z]{2})?)\] ?)")
_OPTION = "(?:required|phone|e-?mail|number|photo)"
_OPTIONS = re.compile(rf"(\[{_OPTION}(?:(?:[, ]+|\] ?\[){_OPTION})*)(\\*)\]$", re.IGNORECASE)
_SHAPE = 'Give a list such as [{"text": "Your size?", "choices": ["S", "M", "L"]}].'


class AnswerType(StrEnum):
    TEXT = "text"
    PHONE = "phone"
    EMAIL = "email"
    NUMBER = "number"
    PHOTO = "photo"


class Wording(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    # A question without choices takes free text. A translation without them uses the original's.
    choices: tuple[str, ...] = ()

    def as_stored(self) -> dict[str, Any]:
        return {"text": self.text, "choices": list(self.choices)}


class Question(Wording, frozen=True):
    # A required question is asked before the slot is granted, and cannot be skipped.
    required: bool = False
    type: AnswerType = AnswerType.TEXT
    translations: dict[str, Wording] = {}

    @property
    def tag(self) -> str:
        return tag_of(self.text)

    def in_language(self, language: str) -> Wording:
        shown = self.translations.get(language, self)
        return Wording(shown.text, shown.choices or self.choices)

    def choice_named(self, typed: str, language: str = "") -> str | None:
        """The original choice. The reader's labels come first, since "S" may mean another size."""
        labels = (*self.in_language(language).choices, *self.choices)
        pairs = zip(labels, self.choices * 2, strict=True)
        return next((choice for label, choice in pairs if _folded(label) == _folded(typed)), None)

    def label_of(self, answer: str, language: str) -> str:
        """How to show a stored answer to someone who reads this language."""
        labels = dict(zip(self.choices, self.in_language(language).choices, strict=True))
        return labels.get(answer, answer)

    def as_stored(self) -> dict[str, Any]:
        options = {
            "required": self.required,
            "type": self.type != AnswerType.TEXT and self.type.value,
            "translations": {code: each.as_stored() for code, each in self.translations.items()},
        }
        return super().as_stored() | {name: value for name, value in options.items() if value}

    def as_sentence(self) -> str:
        kind = "free text" if self.type == AnswerType.TEXT else self.type
        details = ", also in ".join([" or ".join(self.choices) or kind, *self.translations])
        return f"It asks{' first' * self.required}: {self.text} ({details})"

    def as_line(self) -> str:
        """What `from_lines` reads. Each translation follows on a line of its own."""
        text = _OPTIONS.sub(r"\1\2\\]", _LANGUAGE.sub(r"\\\1\2", self.text))
        options = [self.type] * (self.type != AnswerType.TEXT) + ["required"] * self.required
        lines = [_joined(f"{text} [{', '.join(options)}]" if options else text, self.choices)]
        for code, each in self.translations.items():
            lines.append(_joined(f"[{code}] {each.text}", each.choices))
        return "\n".join(lines)


def from_lines(lines: Iterable[str], *, required: bool = False) -> list[dict[str, Any]]:
    """Read lines such as `Your size? [required] | S | M` and `[de] Deine Größe? | K | M`.

    The pool judges the questions. This raises ValidationError only for what no list could hold.
    """
    questions: list[dict[str, Any]] = []
    for line in filter(str.strip, lines):
        text, *choices = (one_line(part.replace(r"\|", "|")) for part in _BAR.split(line))
        choices = list(filter(None, choices))
        if (mark := _LANGUAGE.match(text)) and not mark[1]:
            _add_translation(questions, mark[3], {"text": text[mark.end() :], "choices": choices})
        else:
            question = _with_options(text[1:] if mark else text) | {"choices": choices}
            questions.append(question | {"required": True} if required else question)
    return questions


def read_questions(stored: list[dict[str, Any]]) -> list[Question]:
    return msgspec.convert(stored, list[Question])


def tidied_questions(given: object) -> list[dict[str, Any]]:
    """Return the questions in the form in which they are stored, or raise ValidationError."""
    try:
        read = msgspec.convert(given, list[Question])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ValidationError(f"{_SHAPE} {error}.") from None
    if len(read) > MAX_QUESTIONS:
        raise ValidationError(f"Ask at most {MAX_QUESTIONS} questions. These are {len(read):,}.")
    questions = [_checked(each) for each in read]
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


def _joined(text: str, choices: Iterable[str]) -> str:
    return " | ".join(part.replace("|", r"\|") for part in (text, *choices))


def _with_options(text: str) -> dict[str, Any]:
    words = []
    if (mark := _OPTIONS.search(text)) and not mark[2]:
        text, words = text[: mark.start()].strip(), re.findall(r"[\w-]+", mark[1].lower())
    question: dict[str, Any] = {"text": _OPTIONS.sub(lambda it: f"{it[1]}{it[2][1:]}]", text)}
    for word in (each.replace("-", "") for each in words):
        if word == "required":
            question["required"] = True
        elif question.setdefault("type", word) != word:
            raise ValidationError(f"{quoted(text)}: Give it only one type.")
    return question


def _add_translation(questions: list[dict[str, Any]], tag: str, wording: Mapping[str, Any]) -> None:
    if not questions:
        raise ValidationError(f"Put the line with [{tag}] after the question that it translates.")
    translations, language = questions[-1].setdefault("translations", {}), require_language(tag)
    if language in translations:
        raise ValidationError(f"{quoted(questions[-1]['text'])} has two lines with [{language}].")
    translations[language] = wording


def _checked(given: Question) -> Question:
    original = _tidied(given)
    if original.choices and given.type != AnswerType.TEXT:
        raise ValidationError(f"{quoted(original.text)}: The type {given.type} has no choices.")
    translations = {}
    for tag, wording in sorted(given.translations.items()):
        if (language := require_language(tag)) != tag:
            raise ValidationError(f"Write {tag[:20]} as {language}.")
        if len(wording.choices) not in (0, len(original.choices)):
            raise ValidationError(
                f"{quoted(original.text)} has {len(original.choices)} choices, and its translation "
                f"[{tag}] has {len(wording.choices):,}. Translate all in their order, or none."
            )
        translations[tag] = _tidied(wording)
    return Question(original.text, original.choices, given.required, given.type, translations)


def _tidied(given: Wording) -> Wording:
    wording = Wording(one_line(given.text), tuple(map(one_line, given.choices)))
    if not wording.text:
        raise ValidationError("A question needs a text.")
    if any(unicodedata.category(c) in ("Cc", "Cs") for c in _joined(wording.text, wording.choices)):
        raise ValidationError("Use no control characters in a question.")
    if flaw := _flaw_in(wording.text, wording.choices):
        raise ValidationError(f"{quoted(wording.text)}: {flaw}")
    return wording


def _flaw_in(text: str, choices: tuple[str, ...]) -> str:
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
        if _folded(text) in seen:
            return text
        seen.add(_folded(text))
    return ""


def _folded(text: str) -> str:
    return one_line(text).casefold()
