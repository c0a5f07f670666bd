"""Asking Telegram about a chat: which one it is, what it is called and what the bot may do."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError

from bot.channels.causes import MAY_NOT_POST, MEMBERS_MAY_NOT_WRITE, NO_PHOTOS
from bot.channels.supergroups import follow_migration
from bot.identity import bot_id
from bot.telegram.client import TelegramError, fetch
from pools.chats import parse_chat
from pools.errors import Refused

# A forum's General topic has this number in links, and none in calls.
GENERAL_TOPIC = 1
# The timeout in seconds. It is short because an operator or another chore is waiting.
WAIT = 5.0
TEXT, PHOTOS = "can_send_messages", "can_send_photos"


@dataclass(frozen=True)
class Chat:
    id: int
    type: str = ""
    title: str = ""
    username: str = ""
    is_forum: bool = False
    # What a group's default permissions forbid to everybody but its admins.
    forbids: frozenset[str] = frozenset()

    @classmethod
    def from_result(cls, about: dict[str, Any]) -> "Chat":
        names = about.get("title", "")[:255], about.get("username", "")
        # A channel has no default permissions.
        allowed = about.get("permissions", dict.fromkeys((TEXT, PHOTOS), True))
        forbids = frozenset(right for right in (TEXT, PHOTOS) if not allowed.get(right))
        return cls(about["id"], about["type"], *names, about.get("is_forum", False), forbids)

    @property
    def name(self) -> str:
        return f"{self.title} (@{self.username})" if self.username else self.title


def chat_parameter(chat: str) -> str | int:
    return chat if chat.startswith("@") else int(chat)


def look_up(chat: str) -> Chat:
    """The chat under its present id. Raises TelegramError."""
    try:
        return Chat.from_result(fetch("getChat", wait=WAIT, chat_id=chat_parameter(chat)))
    except TelegramError as error:
        if not (new := error.outcome.migrate_to):
            raise
    if not chat.startswith("@"):
        follow_migration(int(chat), new)
    return Chat.from_result(fetch("getChat", wait=WAIT, chat_id=new))


def standing_in(chat: Chat, user_id: int) -> dict[str, Any]:
    return dict(fetch("getChatMember", wait=WAIT, chat_id=chat.id, user_id=user_id))


def is_admin(standing: dict[str, Any]) -> bool:
    return standing["status"] in ("administrator", "creator")


def obstacles_to_posting(chat: Chat) -> dict[bool, str]:
    """Why the bot cannot post there, by whether the post has a photo. Empty if it can."""
    bot = standing_in(chat, bot_id())

    def obstacle(right: str, forbidden_to_all: str) -> str:
        if chat.type == "channel":
            return "" if bot.get("can_post_messages") else MAY_NOT_POST
        if is_admin(bot):
            return ""
        if bot["status"] not in ("member", "restricted") or bot.get("is_member") is False:
            return MAY_NOT_POST
        if right in chat.forbids:
            return forbidden_to_all
        return "" if bot["status"] == "member" or bot.get(right) else MAY_NOT_POST

    return {False: obstacle(TEXT, MEMBERS_MAY_NOT_WRITE), True: obstacle(PHOTOS, NO_PHOTOS)}


def find_place(text: str) -> tuple[Chat, int]:
    """The chat that an operator means, and the forum's topic or 0."""
    try:
        named = parse_chat(text)
    except ValidationError as error:
        raise Refused(f"{text.strip()} is not a channel or group. {error.messages[0]}") from None
    if not named.chat.startswith("@") and not named.thread:
        # An id is enough to queue a post, even while Telegram is away.
        with suppress(TelegramError):
            if settings.TELEGRAM_BOT_TOKEN:
                return look_up(named.chat), 0
        return Chat(int(named.chat)), 0
    try:
        chat = look_up(named.chat)
    except TelegramError as error:
        raise Refused(f"Could not look up {named.chat}: {error.outcome.error}") from None
    if chat.type == "private":
        raise Refused(f"{named.chat} is not a channel or group.")
    return chat, named.thread if chat.is_forum and named.thread != GENERAL_TOPIC else 0


def resolve_chat(chat: str) -> int:
    return find_place(chat)[0].id
