"""Telegram's HTML, turned into plain text and entities here, where a mistake can be refused.

Dibs never sends `parse_mode`, so Telegram has nothing to misread or reject. A `<` or `&` that
starts no tag or entity is text, as people mean it in `<3` and `R&D`. The standard library's
parser will not do: it reads the `&reg` of a link's `&region=` as a character.
"""

import html
import re
import time
import unicodedata
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from pools.validators import link_flaw

MAX_TEXT = 4096
MAX_ENTITIES = 100
# The longest text under a time, in UTF-16 units.
MAX_FORMATTED_TIME = 31
MAX_UNFORMATTED_TIME = 127
# Telegram takes no time that is over 1,098 days ahead. A day is spared for clocks that differ.
FURTHEST_TIME = timedelta(days=1097)

ENTITY_TYPES = {
    "b": "bold",
    "strong": "bold",
    "i": "italic",
    "em": "italic",
    "u": "underline",
    "ins": "underline",
    "s": "strikethrough",
    "strike": "strikethrough",
    "del": "strikethrough",
    "tg-spoiler": "spoiler",
    "span": "spoiler",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "a": "text_link",
    "tg-emoji": "custom_emoji",
    "tg-time": "date_time",
}
# For errors and help. The other names in ENTITY_TYPES mean the same as one of these.
TAG_LIST = (
    '<b>, <i>, <u>, <s>, <a href="...">, <code>, <pre>, <pre><code class="language-...">, '
    '<blockquote>, <blockquote expandable>, <tg-spoiler>, <span class="tg-spoiler">, '
    '<tg-emoji emoji-id="..."> and <tg-time unix="..." format="...">'
)
_STYLES = {"bold", "italic", "underline", "strikethrough", "spoiler"}
_QUOTES = {"blockquote", "expandable_blockquote"}
_MONOSPACE = {"code", "pre"}

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]*)([^<>]*)(>?)")
_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?""")
_CHARACTER = re.compile(r"&(lt|gt|amp|quot|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_TIME_FORMAT = re.compile(r"[rR]|[wWdDtT]*")
_TOO_MANY_ENTITIES = f"Telegram allows {MAX_ENTITIES} formatted pieces in a message."


class MarkupError(ValueError):
    pass


class Narrow(dict[str, Any]):
    """A button that shares its row with neighbours of its kind. Any other has a row to itself."""

    in_a_row = 4


class Medium(Narrow):
    """For a label such as a date, of which a phone cannot show four side by side."""

    in_a_row = 3


@dataclass
class Text:
    text: str = ""
    entities: list[dict[str, Any]] = field(default_factory=list)
    buttons: list[dict[str, Any]] = field(default_factory=list)

    def params(self) -> dict[str, Any]:
        """The content of a sendMessage or editMessageText call."""
        params: dict[str, Any] = {"text": self.text}
        if self.entities:
            params["entities"] = self.entities
        if self.buttons:
            params["reply_markup"] = {"inline_keyboard": self.rows()}
        return params

    def rows(self) -> list[list[dict[str, Any]]]:
        rows = []
        for kind, run in groupby(self.buttons, type):
            buttons = [dict(button) for button in run]
            width = kind.in_a_row if issubclass(kind, Narrow) else 1
            rows += [buttons[start : start + width] for start in range(0, len(buttons), width)]
        return rows


class _Span(NamedTuple):
    start: int
    end: int
    entity: dict[str, Any]


class _Opened(NamedTuple):
    name: str
    attributes: dict[str, str]
    start: int
    first_span: int  # The spans from this one on lie inside the tag.


def parse(source: str, *, stored: bool = False) -> Text:
    """A time that Telegram would refuse is an error, or plain text if the source is `stored`."""
    result = Text()
    opened: list[_Opened] = []
    spans: list[_Span] = []
    source = source.replace("\r\n", "\n").strip()
    position = 0
    for tag in _TAG.finditer(source):
        result.text += _unescape(source[position : tag.start()])
        position = tag.end()
        closing, name = tag[1], tag[2].lower()
        if not tag[4] or name not in ENTITY_TYPES:
            raise MarkupError(
                f"{tag[0][:30]} is not a tag that Telegram knows. Write &lt; for a plain <. "
                f"The tags are {TAG_LIST}."
            )
        if not closing:
            opened.append(_Opened(name, _attributes(tag[3]), len(result.text), len(spans)))
            continue
        if not opened or opened[-1].name != name:
            expected = f"; </{opened[-1].name}> must come first" if opened else ""
            raise MarkupError(f"</{name}> closes nothing{expected}.")
        _, attributes, start, first = opened.pop()
        entity = _entity(name, attributes, result.text[start:])
        if not (flaw := _flaw_in_time(entity, result.text[start:])):
            spans[first:] = _nest(_Span(start, len(result.text), entity), spans[first:])
        elif not stored:
            raise MarkupError(flaw)
        if len(spans) > MAX_TEXT:
            raise MarkupError(_TOO_MANY_ENTITIES)
    if opened:
        raise MarkupError(f"<{opened[-1].name}> is never closed.")
    result.text = (result.text + _unescape(source[position:])).rstrip()

    for start, end, entity in sorted(spans, key=lambda span: (span.start, -span.end)):
        if entity["type"] == "code":
            entity = {"type": "code"}  # Only a block has a language.
        if length := units(result.text[start:end]):
            offset = units(result.text[:start])
            result.entities.append({**entity, "offset": offset, "length": length})
    _check_limits(result)
    return result


def _nest(outer: _Span, inner: list[_Span]) -> list[_Span]:
    """What is left of a tag and those inside it under Telegram's rules, the outer one first.

    Telegram drops what it cannot nest and says nothing. Doing so here keeps a preview true.
    """
    kind = outer.entity["type"]
    if outer.start == outer.end:
        return []
    if kind in _MONOSPACE:
        return [_with_language(outer, inner)]
    if kind in _QUOTES:
        return [outer, *(span for span in inner if span.entity["type"] not in _QUOTES)]
    if kind not in _STYLES:
        return [outer, *(span for span in inner if span.entity["type"] in _STYLES)]
    # A style goes round code, and so must stop at the edges of a quote that may hold some.
    code = [span[:2] for span in inner if span.entity["type"] in _MONOSPACE]
    quotes = [span[:2] for span in inner if span.entity["type"] in _QUOTES]
    edges = sorted({edge for span in (outer[:2], *code, *quotes) for edge in span})
    pieces = [_Span(*piece, outer.entity) for piece in pairwise(edges) if piece not in code]
    return [*pieces, *(span for span in inner if span.entity["type"] != kind)]


def _with_language(outer: _Span, inner: list[_Span]) -> _Span:
    """`<pre>` and `<code class="language-x">` round the same text make one block."""
    for span in inner:
        both = span.entity | outer.entity
        kinds = {span.entity["type"], outer.entity["type"]}
        if span[:2] == outer[:2] and kinds == _MONOSPACE and "language" in both:
            return outer._replace(entity=both | {"type": "pre"})
    return outer


def _check_limits(result: Text) -> None:
    # To Telegram, a text of nothing but spaces and invisible marks is empty too.
    if all(unicodedata.category(each) in ("Zs", "Cc", "Cf") for each in result.text):
        raise MarkupError("The text is empty.")
    if len(result.text) > MAX_TEXT:
        raise MarkupError(
            f"The text has {len(result.text):,} characters; Telegram allows {MAX_TEXT:,}."
        )
    if len(result.entities) > MAX_ENTITIES:
        raise MarkupError(_TOO_MANY_ENTITIES)


def _attributes(source: str) -> dict[str, str]:
    return {key.lower(): _unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(source)}


def _entity(name: str, attributes: dict[str, str], text: str) -> dict[str, Any]:
    entity: dict[str, Any] = {"type": ENTITY_TYPES[name]}
    match name:
        case "a":
            entity["url"] = attributes.get("href") or text
            if flaw := link_flaw(entity["url"]):
                raise MarkupError(f'<a href="{attributes.get("href", "")[:60]}">: {flaw}')
        case "blockquote" if "expandable" in attributes:
            entity["type"] = "expandable_blockquote"
        case "span" if attributes.get("class") != "tg-spoiler":
            raise MarkupError('Telegram knows <span> only as <span class="tg-spoiler">.')
        case "code" if language := re.fullmatch("language-(.+)", attributes.get("class", "")):
            entity["language"] = language[1]
        case "tg-emoji":
            if not (emoji := _positive(attributes.get("emoji-id", ""), below=2**63)):
                raise MarkupError(
                    'A custom emoji needs its number, as in <tg-emoji emoji-id="53683241706">.'
                )
            entity["custom_emoji_id"] = str(emoji)
        case "tg-time":
            entity |= _time(attributes)
    return entity


def _time(attributes: dict[str, str]) -> dict[str, Any]:
    if not (seconds := _positive(attributes.get("unix", ""), below=2**31)):
        raise MarkupError(
            'A time needs its seconds since 1970, up to 2038, as in <tg-time unix="1800000000">.'
        )
    if not _TIME_FORMAT.fullmatch(letters := attributes.get("format", "")):
        raise MarkupError(
            "The format of <tg-time> is r alone (relative), or any of w (weekday), "
            "d or D (short or long date) and t or T (short or long time)."
        )
    return {"unix_time": seconds} | ({"date_time_format": letters} if letters else {})


def _flaw_in_time(entity: dict[str, Any], text: str) -> str:
    if entity["type"] != "date_time":
        return ""
    most = MAX_FORMATTED_TIME if "date_time_format" in entity else MAX_UNFORMATTED_TIME
    if units(text) > most:
        return (
            f"The text inside <tg-time> has {units(text):,} characters. Telegram allows "
            f"{MAX_FORMATTED_TIME} with a format, and {MAX_UNFORMATTED_TIME} without one."
        )
    if entity["unix_time"] > time.time() + FURTHEST_TIME.total_seconds():
        return "Telegram takes no <tg-time> that is over three years ahead. Write it as plain text."
    return ""


def _positive(digits: str, *, below: int) -> int | None:
    return int(digits) if re.fullmatch("[0-9]{1,19}", digits) and 0 < int(digits) < below else None


def _unescape(text: str) -> str:
    return _CHARACTER.sub(lambda match: html.unescape(match[0]), text)


def units(text: str) -> int:
    """Its length in UTF-16, the stricter reading of Telegram's limits."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
