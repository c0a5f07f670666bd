"""Rendering a text for one reader, about one pool or none."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from django.utils import translation

from bot.telegram import markup
from bot.telegram.markup import units
from bot.words import overrides
from bot.words.phrases import Form, Phrase
from bot.words.placeholders import PLACEHOLDERS
from bot.words.values import Html, Value, as_html, day_of, isolate_commands, locale_of
from pools.models import Holder, Pool
from pools.validators import PLACEHOLDER

logger = logging.getLogger(__name__)

ENGLISH = "en"
# Of a value that is cut to make a text fit, at least this many UTF-16 units stay.
SHORTEST_CUT = 16

Button = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Voice:
    """With a pool, `{title}` and `{description}` need no value, and times are on its clock."""

    language: str
    pool: Pool | None = None

    @classmethod
    def to(cls, holder: Holder, pool: Pool | None = None) -> "Voice":
        return cls(holder.reads, pool)

    def about(self, pool: Pool | None) -> "Voice":
        return Voice(self.language, pool)

    def message(
        self, phrase: Phrase, buttons: Sequence[Button] = (), /, **values: Value
    ) -> markup.Text:
        text = _parse(self._render(phrase, Form.MESSAGE.limit, values))
        return markup.Text(text.text, text.entities, list(buttons))

    def plain(self, phrase: Phrase, /, **values: Value) -> str:
        """Without formatting, and within the limit of the phrase's form."""
        return _parse(self._render(phrase, phrase.form.limit, values)).text

    def line(self, phrase: Phrase, /, **values: Value) -> Html:
        """Rendered to stand for a placeholder of another text."""
        return Html(self._render(phrase, phrase.form.limit, values))

    def join(self, parts: Sequence[Html], buttons: Sequence[Button] = ()) -> markup.Text:
        """One message of these paragraphs."""
        try:
            text = _parse("\n\n".join(part.source for part in parts))
        except markup.MarkupError:
            # Each part is sound, but together they can be formatted more than Telegram allows.
            text = markup.Text("\n\n".join(_parse(part.source).text for part in parts))
        return markup.Text(text.text, text.entities, list(buttons))

    def extended(self, text: markup.Text, part: Html) -> markup.Text:
        """The message with one more paragraph, if there is room for it."""
        below, start = self.join([part]), units(text.text) + 2
        if start + units(below.text) > markup.MAX_TEXT:
            return text
        moved = [entity | {"offset": entity["offset"] + start} for entity in below.entities]
        return markup.Text(f"{text.text}\n\n{below.text}", [*text.entities, *moved], text.buttons)

    def preceded(self, part: Html, text: markup.Text) -> markup.Text:
        """The message below one more paragraph, if there is room for it."""
        above = self.join([part])
        if (start := units(above.text) + 2) + units(text.text) > markup.MAX_TEXT:
            return text
        moved = [entity | {"offset": entity["offset"] + start} for entity in text.entities]
        return markup.Text(f"{above.text}\n\n{text.text}", [*above.entities, *moved], text.buttons)

    def is_pools_own(self, phrase: Phrase) -> bool:
        return bool(self.pool and overrides.own_words(phrase, self.language, self.pool.pk))

    def show(self, name: str, given: Mapping[str, Value]) -> str:
        """What stands for one placeholder."""
        return as_html(self._value(name, given), self.language)

    def button(self, phrase: Phrase, data: str, /, **values: Value) -> Button:
        return {"text": self.plain(phrase, **values), "callback_data": data}

    def link(self, phrase: Phrase, url: str) -> Button:
        return {"text": self.plain(phrase), "url": url}

    def sources(self, phrase: Phrase, count: int) -> Iterator[str]:
        """The pool's own words, the operator's for the whole bot, and the built-in ones."""
        form = locale_of(self.language).plural_form(count) if phrase.plural else "other"
        for pool_id in (self.pool.pk, None) if self.pool else (None,):
            forms = overrides.own_words(phrase, self.language, pool_id)
            if isinstance(forms, dict) and isinstance(text := forms.get(form), str):
                yield text
        yield built_in(phrase, self.language, count)

    def _render(self, phrase: Phrase, limit: int, given: Mapping[str, Value]) -> str:
        """A text that cannot be rendered gives way to the next, so it costs nobody a slot."""
        values = {name: self._value(name, given) for name in phrase.placeholders}
        count = values["count"] if phrase.plural else 1
        assert isinstance(count, int)
        for source in self.sources(phrase, count):
            with suppress(KeyError, markup.MarkupError):
                if all(placeholder in source for placeholder in _essentials(phrase)):
                    return fill(source, values, self.language, limit)
            logger.warning("the text %s is broken or empty in %s", phrase.name, self.language)
        return fill(phrase.text if count == 1 else phrase.plural, values, ENGLISH, limit)

    def dated(self, title: str, pool: Pool) -> str:
        """The dates of a series share a title, and a person may have slots in several."""
        if pool.series_id and (date := pool.kind.date):
            return f"{title} · {day_of(date, pool.zone, self.language)}"
        return title

    def _value(self, name: str, given: Mapping[str, Value]) -> Value:
        if name not in given and self.pool and name in ("title", "description"):
            words = self.pool.in_language(name, self.language)
            return self.dated(words, self.pool) if name == "title" else words
        value = given[name]
        if isinstance(value, datetime) and self.pool:
            return value.astimezone(self.pool.zone)
        return value


@cache
def _essentials(phrase: Phrase) -> list[str]:
    """The placeholders without which the text would lose somebody's code or link."""
    names = PLACEHOLDER.findall(phrase.text)
    return [f"{{{name}}}" for name, it in PLACEHOLDERS.items() if it.essential and name in names]


@lru_cache(maxsize=4096)
def built_in(phrase: Phrase, language: str, count: int = 1) -> str:
    with translation.override(language):
        if phrase.plural:
            return translation.npgettext(phrase.name, phrase.text, phrase.plural, count)
        return translation.pgettext(phrase.name, phrase.text)


def fill(source: str, values: Mapping[str, Value], language: str, limit: int) -> str:
    """Put the values in, in one pass, so that nothing in the text or in a value is ever run.

    To fit the limit the longest value is cut, which keeps the end of the sentence.
    """
    values = dict(values)
    source = _layout(source, language, tuple(n for n, v in values.items() if v in ("", Html(""))))
    while True:
        html = PLACEHOLDER.sub(lambda found: as_html(values[found[1]], language), source)
        if (excess := units(_parse(html).text) - limit) <= 0:
            return html
        texts = {n: v for n in PLACEHOLDER.findall(source) if isinstance(v := values[n], str)}
        longest = max(texts, key=lambda name: units(texts[name]), default="")
        if (length := units(texts.get(longest, ""))) <= SHORTEST_CUT:
            raise markup.MarkupError(
                f"It can come to {limit + excess:,} characters. The limit is {limit:,}."
            )
        values[longest] = cut(texts[longest], max(length - excess, SHORTEST_CUT))


@lru_cache(maxsize=1024)
def _layout(source: str, language: str, empty: tuple[str, ...]) -> str:
    """Remove each line that holds nothing but an empty placeholder."""
    blanks = [f"{{{name}}}" for name in empty]
    lines = [line for line in source.split("\n") if line.strip() not in blanks]
    return isolate_commands(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip(), language)


def cut(text: str, limit: int) -> str:
    if units(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * limit - 2].decode("utf-16-le", errors="ignore") + "…"


# A crowd is mostly told the same few things.
@lru_cache(maxsize=512)
def _parse(source: str) -> markup.Text:
    return markup.parse(source, stored=True)
