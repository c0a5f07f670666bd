"""Messages as an operator may read them."""

from django.http import HttpRequest

from bot.models import Message
from bot.operators.prompts import person_named_in
from pools import masking
from pools.kit.admin import MASK, may_see_codes
from pools.models import Claim, Holder

# Telegram counts an entity's place in UTF-16 units, of two bytes each.
UNIT = 2


WINNING = f"{MASK} A winner's message can hold their prize, so your account may not see it."


def visible_text(message: Message, request: HttpRequest) -> str:
    """The text, or an invoice's title. Without the permission to see codes, they are masked."""
    content = message.content
    text: str = content.get("text") or content.get("title", "")
    if may_see_codes(request) or not text:
        return text
    is_card = message.kind in (Message.Kind.NEWS, Message.Kind.REPLY)
    if is_card and message.drawn_for.startswith(Claim.State.GRANTED):
        return WINNING
    units = text.encode("utf-16-le", "surrogatepass")
    codes = [entity for entity in content.get("entities", []) if entity["type"] in ("code", "pre")]
    for code in sorted(codes, key=lambda entity: -entity["offset"]):
        start, end = code["offset"] * UNIT, (code["offset"] + code["length"]) * UNIT
        units = units[:start] + MASK.encode("utf-16-le") + units[end:]
    # A broadcast's own text is for no chat in particular.
    person = named.telegram_id if (named := person_named_in(message)) else message.chat_id
    return without_codes(units.decode("utf-16-le", "surrogatepass"), person or 0, request)


def without_codes(text: str, user_id: int, request: HttpRequest) -> str:
    """The bot repeats what people answer, and someone may have answered with their own code."""
    if may_see_codes(request) or not text:
        return text
    known: dict[int, set[str]] = vars(request).setdefault("codes_by_user", {})
    if user_id not in known:
        key = Holder.key_of(user_id)
        known[user_id] = masking.codes_of([key] if user_id > 0 else [])[key]
    return masking.hide(text, known[user_id])


def button_labels(message: Message) -> list[str]:
    """Only the labels, because a button can carry a code to copy."""
    rows = message.content.get("reply_markup", {}).get("inline_keyboard", [])
    return [button["text"] for row in rows for button in row]
