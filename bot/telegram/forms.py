"""The parts of a message that it can do without, and what it looks like without them.

Telegram refuses a whole message for one entity or button that it does not like, and adds such
limits without notice. A part is named by a short string: an entity's type, or one of those below.
"""

import re
from collections.abc import Collection
from typing import Any

from bot.telegram.markup import MAX_TEXT, units

Content = dict[str, Any]

MAX_CAPTION = 1024
# These are also the names of their fields in Telegram's keyboards.
OPTIONAL_BUTTONS = {"copy_text", "url", "style", "force_reply", "request_contact"}
KEYBOARD = "keyboard"
QR_CODE = "qr_code"

_LABELS = {
    "copy_text": "copy buttons",
    "url": "link buttons",
    "style": "the colours of buttons",
    "force_reply": "the prompt to reply",
    "request_contact": "the button that shares a phone number",
    KEYBOARD: "buttons",
    QR_CODE: "the picture of a pass",
    "date_time": "times on the reader's own clock",
    "custom_emoji": "custom emoji",
    "text_link": "links behind words",
}
# What an error may call a part, besides the part's own name.
_BUTTON_WORDS = {"copy_text": "copy", "force_reply": "force"}
_ENTITY_WORDS = {
    "date_time": "date|time",
    "custom_emoji": "emoji|document invalid",
    "text_link": "url|link|mention",
    "blockquote": "quote",
    "expandable_blockquote": "blockquote|quote",
}
_LINK = re.compile(r"(?:https?://|\b(?:t|telegram)\.me/)\S+", re.IGNORECASE)
_BOT_LINK = re.compile(r"(?:https?://)?(?:t|telegram)\.me/\w+(?:\?start|bot\b)", re.IGNORECASE)


def parts_of(content: Content) -> set[str]:
    markup, buttons = content.get("reply_markup", {}), buttons_of(content)
    buttons += [button for row in markup.get("keyboard", []) for button in row]
    return {
        *(entity["type"] for entity in content.get("entities", [])),
        *(name for each in (markup, *buttons) for name in each if name in OPTIONAL_BUTTONS),
        *([KEYBOARD] if any("callback_data" in button for button in buttons) else []),
        *([QR_CODE] if QR_CODE in content else []),
    }


def buttons_of(content: Content) -> list[Content]:
    rows = content.get("reply_markup", {}).get("inline_keyboard", [])
    return [button for row in rows for button in row]


def describe(parts: Collection[str]) -> str:
    return ", ".join(sorted({_LABELS.get(part, "formatting") for part in parts}))


def next_to_drop(parts: set[str], error: str) -> set[str]:
    """The least to give up after this refusal. It is empty once nothing is left to try."""
    words = error.lower().replace("_", " ")
    buttons, keyboard = parts & OPTIONAL_BUTTONS, parts & {KEYBOARD}
    formatting = parts - buttons - keyboard - {QR_CODE}

    def named(among: set[str], synonyms: dict[str, str]) -> set[str]:
        return {part for part in among if re.search(rf"\b({synonyms.get(part, part)})\b", words)}

    if re.search("button|keyboard|markup|force reply", words):
        steps = [named(buttons, _BUTTON_WORDS), buttons, keyboard]
    elif re.search("photo|image", words) and not re.search("caption|entit", words):
        # No plainer text cures a bad picture, and only a pass can do without its picture.
        return parts & {QR_CODE}
    else:
        steps = [named(formatting, _ENTITY_WORDS)]
    return next(filter(None, [*steps, formatting, buttons, keyboard, parts]), set())


def without(content: Content, parts: Collection[str]) -> Content:
    """What a dropped link or button held is added to the text, unless it is there already."""
    if not parts or "text" not in content:
        return content
    text, entities = content["text"], content.get("entities", [])
    rescued = {
        entity["url"]: covered(text, entity)
        for entity in entities
        # A mention of a person holds only their id, which is not for the public to read.
        if entity["type"] in parts and not entity.get("url", "tg://user").startswith("tg://user")
    }
    for button in buttons_of(content):
        if "url" in button and "url" in parts:
            rescued[button["url"]] = button["text"]
        if "copy_text" in button and "copy_text" in parts:
            rescued[button["copy_text"]["text"]] = button["text"]
    lines = [f"{label}: {value}" for value, label in rescued.items() if value not in text]
    plain = {name: value for name, value in content.items() if name not in parts}
    plain["text"] = "\n\n".join([text, "\n".join(lines)]) if lines else text
    plain["entities"] = [entity for entity in entities if entity["type"] not in parts]
    plain["reply_markup"] = _markup_without(content.get("reply_markup", {}), parts)
    limit = MAX_CAPTION if plain.keys() & {"photo", "document", QR_CODE} else MAX_TEXT
    if lines and len(plain["text"]) > limit:
        plain["text"] = _shortened(plain["text"], limit, [*codes_in(content), *rescued])
        plain["entities"] = []
    return {k: v for k, v in plain.items() if v or k not in ("entities", "reply_markup")}


def _markup_without(markup: Content, parts: Collection[str]) -> Content:
    rest = {name: value for name, value in markup.items() if name not in parts}
    if "keyboard" in markup and "request_contact" in parts:
        return {}
    if "inline_keyboard" not in markup:
        return rest if rest.keys() & {"keyboard", "force_reply", "remove_keyboard"} else {}
    actions = {"callback_data" if part == KEYBOARD else part for part in parts} - {"style"}
    rows = [
        [
            {name: value for name, value in button.items() if name not in parts}
            for button in row
            if not actions & button.keys()
        ]
        for row in markup["inline_keyboard"]
    ]
    return rest | {"inline_keyboard": [row for row in rows if row]} if any(rows) else {}


def _shortened(text: str, limit: int, precious: list[str]) -> str:
    """Cut the longest stretches of words, but never a code or an address."""
    whole = [_LINK.pattern, *map(re.escape, sorted(precious, key=len, reverse=True))]
    pieces = re.split(f"({'|'.join(whole)})", text)
    for place in sorted(range(0, len(pieces), 2), key=lambda each: -len(pieces[each])):
        if (excess := sum(map(len, pieces)) - limit) > 0 and len(pieces[place]) > 3:
            # The start is kept for its sense, and the last line because it labels what follows.
            body, newline, label = pieces[place].rpartition("\n")
            body, label = (
                (body, newline + label) if len(body) > len(label) else (pieces[place], " ")
            )
            pieces[place] = body[: max(len(body) - excess - 2, 1)] + "…" + label
    return "".join(pieces)


def covered(text: str, entity: Content) -> str:
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def codes_in(content: Content) -> list[str]:
    entities = content.get("entities", [])
    return [covered(content["text"], each) for each in entities if each["type"] == "code"]


def without_bot_preview(params: Content) -> Content:
    """Telegram previews a text's first link, and for a link to a bot that is its profile card."""
    text = params.get("text", "")
    links = [(units(text[: found.start()]), found[0]) for found in _LINK.finditer(text)]
    links += [(each["offset"], each["url"]) for each in params.get("entities", []) if "url" in each]
    on_the_web = [link for _, link in sorted(links) if not link.startswith("tg:")]
    if on_the_web and _BOT_LINK.match(on_the_web[0]):
        return {"link_preview_options": {"is_disabled": True}} | params
    return params
