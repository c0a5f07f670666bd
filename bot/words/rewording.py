"""Checking, saving and resetting an operator's words. Translations pass the same checks."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from bot.models import Wording
from bot.telegram import markup
from bot.words import overrides
from bot.words.phrases import Form, Phrase, rewordable_phrases
from bot.words.placeholders import PLACEHOLDERS
from bot.words.values import Value, locale_of
from bot.words.voice import fill
from pools.languages import language_choices
from pools.models import Pool
from pools.validators import PLACEHOLDER

# With its tags, a text that fits a message is shorter than this.
MAX_SOURCE = 16_000
_UNSENDABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")
_IN_A_TAG = re.compile(r"<[a-zA-Z][^<>]*\{(?!link\})[^<>]*>")

# Each is called when a text about pools has changed: for one pool or, with None, for all.
on_change: list[Callable[[Pool | None], None]] = []


def plural_examples(phrase: Phrase, language: str) -> dict[str, list[int]]:
    """Each form that the text needs in this language, with some of the counts that take it."""
    if not phrase.plural:
        return {"other": [1]}
    examples: dict[str, list[int]] = {}
    for count in (*range(1, 112), 1_000_000):
        examples.setdefault(locale_of(language).plural_form(count), []).append(count)
    return {category: counts[:3] for category, counts in examples.items()}


def check(phrase: Phrase, source: str, language: str) -> None:
    """Raise ValidationError unless it can be sent with any values."""
    if len(source) > MAX_SOURCE:
        raise ValidationError(f"The text has {len(source):,} characters, far more than fit.")
    if _UNSENDABLE.search(source):
        raise ValidationError("The text holds a control character. Remove it.")
    _check_placeholders(phrase, source)
    longest: dict[str, Value] = {name: PLACEHOLDERS[name].longest for name in phrase.placeholders}
    try:
        if phrase.form.is_plain and markup.parse(source).entities:
            raise ValidationError("Telegram shows this text without formatting. Remove the tags.")
        text = markup.parse(fill(source, longest, language, phrase.form.limit))
    except markup.MarkupError as error:
        raise ValidationError(str(error)) from None
    # The admin finds the codes to mask by their entities.
    if source.count("{code}") > sum(entity["type"] == "code" for entity in text.entities):
        raise ValidationError("{code} is formatted already. Take it out of <code> and <pre>.")
    if phrase.form in (Form.BUTTON, Form.MENU, Form.INVOICE_TITLE) and "\n" in source:
        raise ValidationError("This text must be one line.")


def _check_placeholders(phrase: Phrase, source: str) -> None:
    used = PLACEHOLDER.findall(source)
    offered = ", ".join(f"{{{name}}}" for name in phrase.placeholders)
    advice = f"You can use {offered}." if offered else "This text has none."
    for name in used:
        if name not in phrase.placeholders:
            raise ValidationError(f"{{{name}}} is not a placeholder here. {advice}")
    if {"{", "}"} & set(PLACEHOLDER.sub("", source)):
        raise ValidationError("A brace stands alone. Write &#123; or &#125; for a plain one.")
    if _IN_A_TAG.search(source):
        raise ValidationError("A placeholder cannot stand inside a tag.")
    for name in phrase.placeholders:
        if PLACEHOLDERS[name].essential and name not in used:
            raise ValidationError(f"Keep {{{name}}}: {PLACEHOLDERS[name].meaning.lower()}.")


def broken() -> Iterator[tuple[Wording, str]]:
    """Stored words that an upgrade has made unfit, each with its cause."""
    rows = Wording.objects.filter(language__in=dict(language_choices())).select_related("pool")
    phrases = rewordable_phrases()
    for row in rows.order_by("pk"):
        if row.name in phrases and (cause := _flaw(phrases[row.name], row)):
            yield row, cause


def _flaw(phrase: Phrase, row: Wording) -> str:
    forms = row.forms if isinstance(row.forms, dict) else {}
    for category in plural_examples(phrase, row.language):
        if not isinstance(source := forms.get(category), str):
            return f"It has no text for the plural form “{category}”."
        if cause := flaw_in(phrase, source, row.language):
            return cause
    return ""


@lru_cache(maxsize=4096)
def flaw_in(phrase: Phrase, source: str, language: str) -> str:
    """What `check` would say, or ""."""
    try:
        check(phrase, source, language)
    except ValidationError as error:
        return error.messages[0]
    return ""


@transaction.atomic
def reword(
    phrase: Phrase, language: str, pool: Pool | None, forms: Mapping[str, str], actor: str
) -> Wording:
    """`forms` has a text for each of `plural_examples`."""
    if not phrase.can_be_reworded:
        raise ValidationError("This text cannot be changed.")
    if pool and not phrase.is_about_a_pool:
        raise ValidationError("This text is about no one pool. Change it for the whole bot.")
    if set(forms) != set(needed := plural_examples(phrase, language)):
        raise ValidationError(f"Give a text for each of these plural forms: {', '.join(needed)}.")
    cleaned = {form: text.replace("\r\n", "\n").strip() for form, text in forms.items()}
    for text in cleaned.values():
        check(phrase, text, language)
    change = {"forms": cleaned, "changed_by": actor, "changed_at": timezone.now()}
    wording, _ = Wording.objects.update_or_create(
        name=phrase.name, language=language, pool=pool, defaults=change
    )
    _spread(phrase, pool)
    return wording


@transaction.atomic
def reset(phrase: Phrase, language: str, pool: Pool | None) -> bool:
    """Return False if the operator had not reworded it."""
    deleted, _ = Wording.objects.filter(name=phrase.name, language=language, pool=pool).delete()
    _spread(phrase, pool)
    return bool(deleted)


def _spread(phrase: Phrase, pool: Pool | None) -> None:
    overrides.forget()
    if phrase.is_about_a_pool:
        for listener in on_change:
            listener(pool)


def copy_words(original: Pool, copy: Pool) -> None:
    copy.wordings.all().delete()
    for row in original.wordings.all():
        row.pk, row.pool = None, copy
        row.save(force_insert=True)
