"""Forms for a row whose `translations` column has some of its texts in other languages."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, TypeVar

from django import forms
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from pools.kit.stale import CHARACTERS_QUOTED, StaleAwareForm
from pools.languages import Translations, english_name, language_choices, translated


class TranslatedForm(StaleAwareForm):
    # For each field that `with_translations` has added, its language and what it translates.
    translating: ClassVar[dict[str, tuple[str, str]]] = {}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({name: self.stored(self.instance, name) for name in self.translating})

    def stored(self, row: Any, name: str) -> Any:
        if name not in self.translating:
            return getattr(row, name)
        language, field = self.translating[name]
        return row.translations.get(language, {}).get(field, "")

    def shown(self, row: Any, name: str) -> Any:
        return self.stored(row, name)

    def quoted(self, name: str) -> str:
        if name not in self.translating:
            return super().quoted(name)
        return Truncator(self.stored(self.instance, name)).chars(CHARACTERS_QUOTED)

    def translations_of(self, row: Any) -> Translations:
        """The row's own, with those that were edited here."""
        names = self.edited.intersection(self.translating, self.cleaned_data)
        edits = ((*self.translating[name], self.cleaned_data[name]) for name in sorted(names))
        return translated(row.translations, edits)


F = TypeVar("F", bound=TranslatedForm)


def with_translations(**originals: forms.Field) -> Callable[[type[F]], type[F]]:
    """Give the form a copy of each of these fields for each language."""

    def add(form: type[F]) -> type[F]:
        form.translating = {}
        for language, _ in language_choices():
            for name, original in originals.items():
                field, key = deepcopy(original), f"{name}_{language.replace('-', '_')}"
                field.label, field.required = f"{original.label} in {english_name(language)}", False
                field.widget.is_required = False
                field.widget.attrs |= {"dir": "auto", "lang": language}
                form.declared_fields[key] = field
                form.translating[key] = (language, name)
        return form

    return add


def translations_as_text(translations: Translations) -> SafeString:
    """For someone who may only read them."""
    rows = (
        (english_name(language), text)
        for language, _ in language_choices()
        for text in translations.get(language, {}).values()
    )
    return format_html_join("", "<p>{}: <bdi>{}</bdi></p>", rows)
