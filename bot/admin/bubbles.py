"""A message drawn as Telegram draws it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.forms.utils import flatatt
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from bot.admin.masking import UNIT, button_labels, visible_text
from bot.models import Message
from bot.telegram.markup import Text

TAGS = {
    "bold": "b",
    "italic": "i",
    "underline": "u",
    "strikethrough": "s",
    "spoiler": "mark",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "expandable_blockquote": "blockquote",
    "text_link": "a",
    "date_time": "time",
}


def bubble(message: Message, request: HttpRequest) -> SafeString:
    text = visible_text(message, request)
    # Masking moves the text from under its entities.
    unmasked = text == message.content.get("text")
    entities = message.content.get("entities", []) if unmasked else []
    return draw(Text(text, entities), button_labels(message), message.params.get("photo"))


def draw(text: Text, labels: Sequence[str] = (), photo: str | None = None) -> SafeString:
    context = {"body": formatted(text.text, text.entities), "labels": labels, "photo": photo}
    return render_to_string("admin/bot/bubble.html", context)


def formatted(text: str, entities: list[dict[str, Any]]) -> SafeString:
    """The entities are those of `markup.parse`: properly nested, the outer one first."""
    opening: dict[int, str] = defaultdict(str)
    closing: dict[int, str] = defaultdict(str)
    for entity in entities:
        tag, start = TAGS.get(entity["type"], "span"), entity["offset"] * UNIT
        end = start + entity["length"] * UNIT
        opening[start] += f"<{tag}{flatatt(_attributes(entity))}>"
        closing[end] = f"</{tag}>" + closing[end]
    units = text.encode("utf-16-le")
    html, position = "", 0
    for edge in sorted({*opening, *closing, len(units)}):
        html += escape(units[position:edge].decode("utf-16-le")) + closing[edge] + opening[edge]
        position = edge
    return mark_safe(html)


def _attributes(entity: dict[str, Any]) -> dict[str, Any]:
    match entity:
        case {"type": "text_link", "url": url}:
            return {"href": url, "rel": "noreferrer"}
        case {"type": "pre", "language": language}:
            return {"data-language": language}
        case {"type": "expandable_blockquote"}:
            return {"class": "expandable", "tabindex": 0}
        case {"type": "custom_emoji", "custom_emoji_id": emoji}:
            return {"class": "custom-emoji", "title": f"Custom emoji {emoji}"}
        case {"type": "date_time", "unix_time": seconds}:
            moment = datetime.fromtimestamp(seconds, UTC)
            title = f"{moment:%Y-%m-%d %H:%M} UTC, which each reader sees in their own time zone"
            return {"datetime": moment.isoformat(), "title": title}
    return {}
