"""Messages as an operator may read them."""

from django.http import HttpRequest

from bot.models import Message
from pools.kit.admin import may_see_codes

MASK = "••••••"
# Telegram counts an entity's place in UTF-16 units, of two bytes each.
UNIT = 2


def visible_text(message: Message, request: HttpRequest) -> str:
    """The text, or an invoice's title. Without the permission each code is masked."""
    content = message.content
    text: str = content.get("text") or content.get("title", "")
    if may_see_codes(request):
        return text
    units = text.encode("utf-16-le", "surrogatepass")
    codes = [entity for entity in content.get("entities", []) if entity["type"] == "code"]
    for code in sorted(codes, key=lambda entity: -entity["offset"]):
        start, end = code["offset"] * UNIT, (code["offset"] + code["length"]) * UNIT
        units = units[:start] + MASK.encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le", "surrogatepass")


def button_labels(message: Message) -> list[str]:
    """Labels only: what a button copies is a code."""
    rows = message.content.get("reply_markup", {}).get("inline_keyboard", [])
    return [button["text"] for row in rows for button in row]
