"""The languages that Dibs speaks, and which of them a code means."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from babel import Locale
from django.conf import settings
from django.core.exceptions import ValidationError

# What a pool can have in each language, and how long that may be.
TRANSLATED = {"title": 100, "description": 1000}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

# By language, then by field.
Translations = dict[str, dict[str, str]]


def language_choices() -> list[tuple[str, str]]:
    return list(settings.LANGUAGES)


@cache
def english_name(language: str) -> str:
    """For the admin."""
    return str(Locale.parse(language, sep="-").get_language_name("en"))


@lru_cache(maxsize=256)
def spoken_language(tag: str) -> str:
    """Ours for a tag such as `de-AT` or `pt`, or "" if Dibs has none."""
    tag = tag.lower().replace("_", "-")
    codes = [code for code, _ in settings.LANGUAGES]
    same_family = (code for code in codes if code.partition("-")[0] == tag.partition("-")[0])
    return tag if tag in codes else next(same_family, "")


def language_to_speak(chosen: str, of_app: str) -> str:
    return spoken_language(chosen) or spoken_language(of_app) or str(settings.DIBS_LANGUAGE)


def require_language(tag: str) -> str:
    if language := spoken_language(tag):
        return language
    codes = ", ".join(code for code, _ in settings.LANGUAGES)
    raise ValidationError(f"Dibs does not speak {tag[:20]}. It has {codes}.")


def translated(
    translations: Mapping[str, Mapping[str, str]], changes: Iterable[tuple[str, str, str]]
) -> Translations:
    """A copy with each (language, field, text) put in. An empty text takes that one out."""
    merged = {language: dict(texts) for language, texts in translations.items()}
    for language, field, text in changes:
        merged.setdefault(require_language(language), {})[field] = text.strip()
    kept = {code: {f: text for f, text in texts.items() if text} for code, texts in merged.items()}
    return {language: texts for language, texts in kept.items() if texts}


def validate_translations(translations: object) -> None:
    shape = 'Give an object such as {"de": {"title": "...", "description": "..."}}.'
    if not isinstance(translations, dict):
        raise ValidationError(shape)
    for language, texts in translations.items():
        if (code := require_language(language)) != language:
            raise ValidationError(f"Write {language[:20]} as {code}.")
        if not isinstance(texts, dict) or not set(texts) <= set(TRANSLATED):
            raise ValidationError(shape)
        for field, text in texts.items():
            if not isinstance(text, str) or _UNSTORABLE.search(text):
                raise ValidationError(f"The {field} in {language} must be text.")
            if len(text) > TRANSLATED[field]:
                limit = f"{TRANSLATED[field]:,}"
                raise ValidationError(f"The {field} in {language} is over {limit} characters.")
