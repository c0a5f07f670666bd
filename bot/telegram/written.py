"""What someone has written in Telegram's app, as the HTML that `markup.parse` reads."""

from collections.abc import Iterable
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

from bot.telegram.markup import units
from pools.validators import link_flaw

# By type of entity. Telegram finds the others, such as a link or a hashtag, by itself.
_TAGS = {
    "bold": "b",
    "italic": "i",
    "underline": "u",
    "strikethrough": "s",
    "spoiler": "tg-spoiler",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "expandable_blockquote": "blockquote expandable",
    "text_link": 'a href="{url}"',
    "custom_emoji": 'tg-emoji emoji-id="{custom_emoji_id}"',
    "date_time": 'tg-time unix="{unix_time}" format="{date_time_format}"',
}
_ATTRIBUTES = ("url", "custom_emoji_id", "unix_time", "date_time_format")


class _Tag(NamedTuple):
    start: int
    end: int
    opening: str


def as_html(text: str, entities: Iterable[dict[str, Any]], *, skipping: str = "") -> str:
    """`skipping` is a beginning of the text that is left out, with its formatting."""
    first, last, data = units(skipping), units(text), text.encode("utf-16-le", "surrogatepass")
    tags = sorted(filter(None, map(_tag_of, entities)), key=lambda tag: (tag.start, -tag.end))
    edges = {edge for tag in tags for edge in (tag.start, tag.end) if first < edge < last}
    html, opened = "", list[_Tag]()
    for start, end in pairwise([*sorted({first, last, *edges}), last]):
        wanted = [tag for tag in tags if tag.start <= start < end <= tag.end]
        # Entities can overlap and tags cannot, so an inner one is closed and opened again.
        while opened != wanted[: len(opened)]:
            html += f"</{opened.pop().opening.split()[0]}>"
        html += "".join(f"<{tag.opening}>" for tag in wanted[len(opened) :])
        html += escape(data[2 * start : 2 * end].decode("utf-16-le", "replace"), quote=False)
        opened = wanted
    return html.strip()


def _tag_of(entity: dict[str, Any]) -> _Tag | None:
    if entity.get("type") not in _TAGS or ("url" in entity and link_flaw(entity["url"])):
        return None
    values = {name: escape(str(entity.get(name, ""))) for name in _ATTRIBUTES}
    start = entity["offset"]
    return _Tag(start, start + entity["length"], _TAGS[entity["type"]].format(**values))
