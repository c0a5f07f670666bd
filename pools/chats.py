"""Reading how an operator names a channel or group: by @username, by id or by a link."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from django.core.exceptions import ValidationError

from pools.validators import validate_chat

HOW = "Give the chat's @username, its t.me link or its id, such as -1001234567890."
INVITE = (
    "That is an invite link, and Telegram does not tell a bot which chat it leads to. "
    "Copy the link of any message in the chat instead, or give the chat's id."
)
# The Bot API's id of a channel or supergroup is this, less the number in its links.
CHANNEL_IDS = -1_000_000_000_000

_WEB_LINK = re.compile(
    r"(?:https?://)?(?:www\.|(?P<subdomain>\w+)\.)?(?:t\.me|telegram\.me|telegram\.dog)"
    r"(?P<path>/[^?#]*)?(?:\?(?P<query>[^#]*))?(?:#.*)?",
    re.IGNORECASE,
)
_APP_LINK = re.compile(r"tg:(?://)?(?P<action>resolve|privatepost|join)/?\?(?P<query>.*)")
_NUMBER = re.compile(r"[1-9][0-9]{0,9}")
_CHANNEL_NUMBER = re.compile(r"[1-9][0-9]{0,12}")


@dataclass(frozen=True)
class Reference:
    # Its @username or its id.
    chat: str
    # The topic, if the chat is a forum. Elsewhere the same place in a link holds a message's id.
    thread: int = 0


def parse_chat(text: str) -> Reference:
    text = text.strip()
    if link := _WEB_LINK.fullmatch(text):
        path = [link["subdomain"], *(link["path"] or "").split("/")]
        return _from_link([part for part in path if part], dict(parse_qsl(link["query"] or "")))
    if link := _APP_LINK.fullmatch(text):
        query = dict(parse_qsl(link["query"]))
        starts = {
            "resolve": [query.get("domain", "")],
            "privatepost": ["c", query.get("channel", "")],
            "join": ["joinchat"],
        }
        post = [query["post"]] if "post" in query else []
        return _from_link([*starts[link["action"]], *post], query)
    return Reference(_checked(text))


def validate_reference(text: str) -> None:
    parse_chat(text)


def plain_chat(text: str) -> str:
    """The @username or id that a link stands for. Any other text stays as it is."""
    with suppress(ValidationError):
        return parse_chat(text).chat
    return text


def _from_link(path: list[str], query: dict[str, str]) -> Reference:
    match path:
        case [first, *_] if first.startswith(("+", "%2B", "%20")) or first == "joinchat":
            raise ValidationError(INVITE)
        case ["c", number, *ids] if _CHANNEL_NUMBER.fullmatch(number):
            chat = str(CHANNEL_IDS - int(number))
        case ["s" | "boost", name, *ids] | [name, *ids] if "start" not in query:
            chat = _checked(f"@{name.removeprefix('@')}")
        case _:
            raise ValidationError(HOW)
    if thread := query.get("thread") or query.get("topic"):
        ids = [thread, *ids[-1:]]
    if len(ids) > 2 or not all(map(_NUMBER.fullmatch, ids)):
        raise ValidationError(HOW)
    return Reference(chat, int(ids[0]) if ids else 0)


def _checked(chat: str) -> str:
    try:
        validate_chat(chat)
    except ValidationError:
        raise ValidationError(HOW) from None
    return chat
