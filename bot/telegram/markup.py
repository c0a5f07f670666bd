"""Telegram's HTML, turned into plain text and entities here, where a mistake can be refused.

Dibs never sends `parse_mode`, so Telegram has nothing to misread or reject. A `<` or `&` that
starts no tag or entity is text, as people mean it in `<3` and `R&D`. The standard library's
parser will not do: it reads the `&reg` of a link's `&region=` as a character.
"""

import html
import re
from dataclasses import dataclass, field
from typing import Any

MAX_TEXT = 4096
MAX_ENTITIES = 100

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
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "a": "text_link",
}
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]*)([^<>]*)(>?)")
_ATTRIBUTE = re.compile(r"""([a-z]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_CHARACTER = re.compile(r"&(lt|gt|amp|quot|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_LINK = re.compile(r"(https?|tg)://[^\s/?#]+\S*\Z")


class MarkupError(ValueError):
    pass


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
            params["reply_markup"] = {"inline_keyboard": [[button] for button in self.buttons]}
        return params


def parse(source: str, *, buttons: bool = False) -> Text:
    """With `buttons`, `<button data|url|copy="...">Label</button>` adds a row to the keyboard."""
    result = Text()
    opened: list[tuple[str, dict[str, str], int]] = []
    spans: list[tuple[int, int, dict[str, str]]] = []
    source = source.replace("\r\n", "\n").strip()
    position = 0
    for tag in _TAG.finditer(source):
        result.text += _unescape(source[position : tag.start()])
        position = tag.end()
        closing, name = tag[1], tag[2].lower()
        if not tag[4] or not (name in ENTITY_TYPES or (buttons and name == "button")):
            tags = " ".join(f"<{name}>" for name in ("b", "i", "u", "s", "a", "code", "pre"))
            raise MarkupError(
                f"{tag[0][:30]} is not a tag that Telegram knows, such as {tags}. "
                "Write &lt; for a plain <."
            )
        if not closing:
            found = {key: _unescape(a or b) for key, a, b in _ATTRIBUTE.findall(tag[3])}
            opened.append((name, found, len(result.text)))
            continue
        if not opened or opened[-1][0] != name:
            expected = f"; </{opened[-1][0]}> must come first" if opened else ""
            raise MarkupError(f"</{name}> closes nothing{expected}.")
        _, attributes, start = opened.pop()
        if name == "button":
            result.buttons.append(_button(result.text[start:], attributes))
            result.text = result.text[:start]
        else:
            spans.append((start, len(result.text), _entity(name, attributes)))
    if opened:
        raise MarkupError(f"<{opened[-1][0]}> is never closed.")
    result.text = (result.text + _unescape(source[position:])).rstrip()

    for start, end, entity in sorted(spans, key=lambda span: (span[0], -span[1])):
        if length := _utf16_length(result.text[start:end]):
            offset = _utf16_length(result.text[:start])
            result.entities.append({**entity, "offset": offset, "length": length})
    _check_limits(result)
    return result


def _check_limits(result: Text) -> None:
    if not result.text:
        raise MarkupError("The text is empty.")
    if len(result.text) > MAX_TEXT:
        raise MarkupError(
            f"The text has {len(result.text):,} characters; Telegram allows {MAX_TEXT:,}."
        )
    if len(result.entities) > MAX_ENTITIES:
        raise MarkupError(f"Telegram allows {MAX_ENTITIES} formatted pieces in a message.")


def _entity(name: str, attributes: dict[str, str]) -> dict[str, str]:
    if name != "a":
        return {"type": ENTITY_TYPES[name]}
    if not _LINK.match(url := attributes.get("href", "")):
        raise MarkupError('A link needs a full address, as in <a href="https://example.com">.')
    return {"type": "text_link", "url": url}


def _button(label: str, attributes: dict[str, str]) -> dict[str, Any]:
    if "copy" in attributes:
        return {"text": label, "copy_text": {"text": attributes["copy"]}}
    if "url" in attributes:
        return {"text": label, "url": attributes["url"]}
    return {"text": label, "callback_data": attributes["data"]}


def _unescape(text: str) -> str:
    return _CHARACTER.sub(lambda match: html.unescape(match[0]), text)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
