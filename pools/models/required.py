"""A pool's list of required chats, and how it lies in the pool's three fields.

The first chat and its link are `required_chat` and `join_url`, and the rest are `more_chats`. They
are all in the pool's own row, so that a claim needs no further statement to learn of them.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.utils.text import Truncator

from pools.chats import parse_chat, plain_chat
from pools.validators import link_flaw

MAX_CHATS = 10
MAX_LENGTH = 200
FIELDS = ("required_chat", "join_url", "more_chats")
SHAPE = 'Give a list such as [{"chat": "@news", "join_url": "https://t.me/news"}].'


class Requirement(NamedTuple):
    # Its @username or its id.
    chat: str
    join_url: str = ""


def distinct(requirements: Iterable[Requirement]) -> list[Requirement]:
    """Each chat once, where it is first named, with the first link that is given for it."""
    found: dict[str, Requirement] = {}
    for text, join_url in requirements:
        if chat := plain_chat(text):
            key = re.sub("^-0+", "-", chat.lower())
            first = found.setdefault(key, Requirement(chat))
            found[key] = Requirement(first.chat, first.join_url or join_url)
    return list(found.values())


def as_fields(requirements: Iterable[Requirement]) -> dict[str, Any]:
    first, *rest = distinct(requirements) or [Requirement("")]
    return dict(zip(FIELDS, (*first, [each._asdict() for each in rest]), strict=True))


def read_list(given: object) -> list[Requirement]:
    """From JSON, in which a chat with no link may be a bare string. Raises ValidationError."""
    if not isinstance(given, list):
        raise ValidationError(SHAPE)
    return [_read_one({"chat": each} if isinstance(each, str) else each) for each in given]


def read_fields(given: object) -> dict[str, Any]:
    """A pool's fields for a whole new list. Raises ValidationError."""
    requirements = distinct(read_list(given))
    refuse_too_many(requirements)
    return as_fields(requirements)


def with_own_link(changes: dict[str, Any], present: list[Requirement]) -> dict[str, Any]:
    """A later chat that is written as the first brings its link, unless another is given."""
    first = plain_chat(changes.get("required_chat") or "").lower()
    links = {chat.lower(): link for chat, link in present[1:]}
    return {"join_url": links[first], **changes} if first in links else changes


def refuse_too_many(requirements: list[Requirement]) -> None:
    if len(requirements) > MAX_CHATS:
        raise ValidationError(
            f"A pool can require at most {MAX_CHATS} chats, and these are {len(requirements)}."
        )


def _read_one(given: object) -> Requirement:
    if not isinstance(given, dict) or "chat" not in given or given.keys() - {*Requirement._fields}:
        raise ValidationError(SHAPE)
    chat, join_url = Requirement(**given)
    if not isinstance(chat, str) or not isinstance(join_url, str):
        raise ValidationError(SHAPE)
    try:
        if max(len(chat), len(join_url)) > MAX_LENGTH:
            raise ValidationError(f"A chat and its link can each have {MAX_LENGTH} characters.")
        plain = parse_chat(chat).chat
        if join_url:
            _check_link(join_url)
    except ValidationError as error:
        raise ValidationError(f"“{Truncator(chat).chars(60)}”: {error.messages[0]}") from None
    return Requirement(plain, join_url)


def _check_link(url: str) -> None:
    if flaw := link_flaw(url):
        raise ValidationError(flaw)
    # Any link may come to be the first, whose field takes no other kind.
    URLValidator(message="Its link needs a web address, such as https://t.me/+abc.")(url)
