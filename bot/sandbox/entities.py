"""A message's formatting: what Telegram refuses, and what it changes without a word."""

import itertools
import re
import time
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from bot.sandbox.links import require_link
from bot.sandbox.wire import Json, bad_request

STYLES = ("bold", "italic", "underline", "strikethrough", "spoiler", "code", "pre")
QUOTES = ("blockquote", "expandable_blockquote")
# Telegram finds these in the text by itself.
FOUND = ("mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number")
REQUIRED_FIELDS = {
    "text_link": "url",
    "text_mention": "user",
    "custom_emoji": "custom_emoji_id",
    "date_time": "unix_time",
}
DATE_FORMAT = re.compile(r"[rR]|[wWdDtT]*")
# Telegram's core limits the text under a time, in UTF-16 units, and how far ahead the time is.
MAX_FORMATTED_DATE_UNITS = 31
MAX_PLAIN_DATE_UNITS = 127
MAX_DATE_SECONDS_AHEAD = 1098 * 86400
# Telegram shows these as spaces.
CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def covered(text: str, entity: Json) -> str:
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


class Entity(Struct, omit_defaults=True):
    type: str
    offset: Annotated[int, Meta(ge=0)]
    length: Annotated[int, Meta(ge=1)]
    url: str | None = None
    user: Json | None = None
    language: str | None = None
    custom_emoji_id: str | None = None
    unix_time: int | None = None
    date_time_format: str | None = None

    def __post_init__(self) -> None:
        if self.type not in (*STYLES, *QUOTES, *FOUND, *REQUIRED_FIELDS):
            raise bad_request("can't parse MessageEntity: Unsupported type specified")
        if (needed := REQUIRED_FIELDS.get(self.type)) and getattr(self, needed) is None:
            raise bad_request(f"can't parse MessageEntity: Can't find field \"{needed}\"")
        match self.type:
            case "text_link":
                require_link(self.url or "", "entity")
            case "custom_emoji":
                id = self.custom_emoji_id or ""
                if not re.fullmatch(r"[0-9]{1,19}", id) or not 0 < int(id) < 2**63:
                    raise bad_request("invalid custom emoji identifier specified")
            case "date_time":
                if not 0 < (self.unix_time or 0) < 2**31:
                    raise bad_request("invalid date specified")
                if not DATE_FORMAT.fullmatch(self.date_time_format or ""):
                    raise bad_request("can't parse MessageEntity: Invalid date format used")
                if (self.unix_time or 0) > time.time() + MAX_DATE_SECONDS_AHEAD:
                    raise bad_request("ENTITY_DATE_INVALID")
                most = MAX_FORMATTED_DATE_UNITS if self.date_time_format else MAX_PLAIN_DATE_UNITS
                if self.length > most:
                    raise bad_request("ENTITY_DATE_TOO_LONG")


def require_within(text: str, entities: list[Entity]) -> None:
    units = text.encode("utf-16-le")
    for entity in entities:
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        if end > len(units):
            raise bad_request("can't parse entities: an entity ends after the end of the text")
        try:
            units[start:end].decode("utf-16-le")
        except UnicodeDecodeError:
            raise bad_request("can't parse entities: an entity splits a character") from None


def as_shown(text: str, entities: list[Entity]) -> tuple[str, list[Json]]:
    """The text without carriage returns and blank ends, and the entities moved to match."""
    text = CONTROLS.sub(" ", text)
    formats: list[Json] = msgspec.to_builtins(entities)
    # Leading blanks stay from the first entity on, so that a block of code keeps its indent.
    start = min([len(text) - len(text.lstrip(" \r\n")), *(entity.offset for entity in entities)])
    end = len(text.rstrip(" \r\n"))
    if (start, end) == (0, len(text)) and "\r" not in text:
        return text, formats
    kept = [start <= index < end and character != "\r" for index, character in enumerate(text)]
    units = (keep for each, keep in zip(text, kept, strict=True) for _ in range(utf16_length(each)))
    moved = [0, *itertools.accumulate(map(int, units))]
    for entity in formats:
        first, last = moved[entity["offset"]], moved[entity["offset"] + entity["length"]]
        entity.update(offset=first, length=last - first)
    return "".join(itertools.compress(text, kept)), [each for each in formats if each["length"]]
