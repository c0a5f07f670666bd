"""What Telegram's apps make of a message or an answer, before the bot hears of anything."""

import re
from dataclasses import dataclass

import msgspec

from bot.sandbox.entities import Entity, covered, require_within, utf16_length
from bot.sandbox.wire import Json

COMMAND = re.compile(r"(?<![\w/<>])/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?(?![\w/<>])")
LINK = re.compile(r"(?:\bhttps?://|\bt\.me/)[^\s<>\"«»]*[^\s<>\"«».,:;'?!`()]")
MENTION = re.compile(r"(?<![\w/])@[A-Za-z0-9_]{4,32}(?!\w)")
HASHTAG = re.compile(r"(?<!\w)#(?!\d+\b)\w{1,256}")
FOUND = {"url": LINK, "bot_command": COMMAND, "mention": MENTION, "hashtag": HASHTAG}
# Nothing is looked for in text that has one of these.
OPAQUE = ("code", "pre", "text_link", "text_mention", "date_time")
FORWARDED = (
    *("text", "entities", "link_preview_options", "invoice"),
    *("photo", "document", "caption", "caption_entities"),
)


@dataclass(frozen=True)
class Seen:
    """What came of a press, for the person who pressed."""

    text: str = ""
    # The link that the app opened, and the `/start` update that this sent.
    url: str = ""
    start: Json | None = None


def command_entities(text: str) -> list[Json]:
    return [_entity("bot_command", match) for match in COMMAND.finditer(text)]


def with_found(text: str, entities: list[Json]) -> list[Json]:
    """The entities of what a person writes: their own, and those that Telegram finds in it."""
    if entities:
        require_within(text, msgspec.convert(entities, list[Entity]))
    taken = [entity for entity in entities if entity["type"] in (*OPAQUE, *FOUND)]
    found = []
    for type, pattern in FOUND.items():
        for match in pattern.finditer(text):
            entity = _entity(type, match)
            if not any(_overlap(entity, other) for other in taken):
                found.append(entity)
                taken.append(entity)
    return sorted([*found, *entities], key=lambda entity: (entity["offset"], -entity["length"]))


def buttons(message: Json) -> list[Json]:
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    return [button for row in rows for button in row]


def as_text(message: Json) -> Json:
    """A caption under the names of a text, which the apps treat alike."""
    if not message.keys() & {"photo", "document", "contact", "chat_shared"}:
        return message
    return {"text": message.get("caption", ""), "entities": message.get("caption_entities", [])}


def tappable(message: Json) -> list[Json]:
    """The entities of the links and commands in a text, with those that Telegram finds itself."""
    text, given = as_text(message).get("text", ""), as_text(message).get("entities", [])
    taken = [entity for entity in given if entity["type"] in OPAQUE]
    found = [entity for entity in given if entity["type"] == "text_link"]
    links = (_entity("url", match) | {"url": match[0]} for match in LINK.finditer(text))
    for entity in (*links, *command_entities(text)):
        if not any(_overlap(entity, other) for other in taken):
            found.append(entity)
            taken.append(entity)
    return sorted(found, key=lambda entity: entity["offset"])


def links_in(message: Json) -> list[str]:
    """Where the links in a message's text lead. They outlast a forward, as buttons may not."""
    return [entity["url"] for entity in tappable(message) if "url" in entity]


def preview_of(message: Json) -> str:
    """The link whose preview stands under a text, if any. A caption never has one."""
    options = message.get("link_preview_options", {})
    if options.get("is_disabled") or "text" not in message:
        return ""
    return options.get("url") or next(iter(links_in(message)), "")


def commands_in(message: Json) -> list[str]:
    """What tapping each command in a message sends: the command, and no word after it."""
    text = as_text(message).get("text", "")
    return [covered(text, each) for each in tappable(message) if "url" not in each]


def shown_of(answer: Json) -> tuple[str, str]:
    """An answer's text or its url: an app that is given both drops the url."""
    text = answer.get("text") or ""
    return text, "" if text else answer.get("url") or ""


def forwarded(message: Json, bot_username: str) -> Json:
    copy = {name: message[name] for name in FORWARDED if name in message}
    copy["forward_origin"] = message.get("forward_origin") or _origin(message)
    if payload := message.get("invoice", {}).get("start_parameter"):
        # Such an invoice is for one chat. Its copy leads to the bot instead.
        link = {"text": "Open", "url": f"https://t.me/{bot_username}?start={payload}"}
        copy["reply_markup"] = {"inline_keyboard": [[link]]}
    elif buttons(message) and all("url" in key or "pay" in key for key in buttons(message)):
        copy["reply_markup"] = message["reply_markup"]
    return copy


def _origin(message: Json) -> Json:
    if message["chat"]["type"] == "channel":
        return {"type": "channel"} | {key: message[key] for key in ("chat", "message_id", "date")}
    return {"type": "user", "sender_user": message["from"], "date": message["date"]}


def _entity(type: str, match: re.Match[str]) -> Json:
    offset = utf16_length(match.string[: match.start()])
    return {"type": type, "offset": offset, "length": utf16_length(match[0])}


def _overlap(one: Json, other: Json) -> bool:
    first, second = sorted((one, other), key=lambda entity: entity["offset"])
    return bool(second["offset"] < first["offset"] + first["length"])
