"""A message drawn as Telegram draws it."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from bot.admin.masking import UNIT, button_labels, visible_text
from bot.models import Message

TAGS = {
    "bold": "b",
    "italic": "i",
    "underline": "u",
    "strikethrough": "s",
    "spoiler": "mark",
    "code": "code",
    "pre": "pre",
    "blockquote": "blockquote",
    "text_link": "a",
}


def bubble(message: Message, request: HttpRequest) -> SafeString:
    text = visible_text(message, request)
    # Masking moves the text from under its entities.
    unmasked = text == message.content.get("text")
    body = _formatted(text, message.content.get("entities", []) if unmasked else [])
    context = {"body": body, "labels": button_labels(message)}
    return render_to_string("admin/bot/bubble.html", context)


def _formatted(text: str, entities: list[dict[str, Any]]) -> SafeString:
    """The entities are those of `markup.parse`: properly nested, the outer one first."""
    opening: dict[int, str] = defaultdict(str)
    closing: dict[int, str] = defaultdict(str)
    for entity in entities:
        tag, start = TAGS[entity["type"]], entity["offset"] * UNIT
        end = start + entity["length"] * UNIT
        link = format_html(' href="{}" rel="noreferrer"', entity["url"]) if tag == "a" else ""
        opening[start] += f"<{tag}{link}>"
        closing[end] = f"</{tag}>" + closing[end]
    units = text.encode("utf-16-le")
    html, position = "", 0
    for edge in sorted({*opening, *closing, len(units)}):
        html += escape(units[position:edge].decode("utf-16-le")) + closing[edge] + opening[edge]
        position = edge
    return mark_safe(html)
