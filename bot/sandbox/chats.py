"""Chats, who is in them and what was said there."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.sandbox.wire import Json, Refusal, bad_request


@dataclass(slots=True)
class Chat:
    """A group, a channel, or a person's private chat, which shares that person's id."""

    id: int
    type: str
    name: str
    username: str | None
    message_ids: Iterator[int]
    started: bool = False
    blocked: bool = False
    bot_is_admin: bool = False
    migrated_to: int | None = None
    members: set[int] = field(default_factory=set)
    messages: dict[int, Json] = field(default_factory=dict)
    from_bot: dict[int, Json] = field(default_factory=dict)

    @property
    def private(self) -> bool:
        return self.type == "private"

    def as_chat(self) -> Json:
        return {"id": self.id, "type": self.type, **self._names()}

    def as_user(self) -> Json:
        return {"id": self.id, "is_bot": False, **self._names()}

    def _names(self) -> Json:
        names = {"first_name" if self.private else "title": self.name}
        return names | {"username": self.username} if self.username else names

    def post(self, content: Json) -> Json:
        number = next(self.message_ids)
        message = {"message_id": number, "chat": self.as_chat(), "date": int(time.time())} | content
        self.messages[number] = message
        return message

    def require_writable(self) -> None:
        if self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if self.private and not self.started:
            raise Refusal(403, "Forbidden: bot can't initiate conversation with a user")
        if self.type == "channel" and not self.bot_is_admin:
            raise bad_request("not enough rights to send text messages to the chat")


def quoted(message: Json) -> Json:
    """A message as it appears inside a reply to it: quotes do not nest."""
    return {name: value for name, value in message.items() if name != "reply_to_message"}


class Chats:
    def __init__(self) -> None:
        self.people: dict[int, Chat] = {}
        self.rooms: dict[int, Chat] = {}
        # All private chats and basic groups of one bot draw on one sequence.
        self._shared_ids = itertools.count(1)

    def add(self, id: int, type: str, name: str, username: str | None) -> Chat:
        if type not in ("private", "group", "supergroup", "channel"):
            raise ValueError(f"{type!r} is not a type of chat")
        if (id > 0) != (type == "private"):
            raise ValueError("A person's id is positive, and a group's or channel's is negative")
        ids = self._shared_ids if type in ("private", "group") else itertools.count(1)
        chat = Chat(id, type, name, username and username.removeprefix("@"), ids)
        (self.people if chat.private else self.rooms)[id] = chat
        return chat

    def get(self, chat_id: int | str) -> Chat | None:
        if isinstance(chat_id, int):
            return self.people.get(chat_id) or self.rooms.get(chat_id)
        if chat_id.removeprefix("-").isdecimal():
            return self.get(int(chat_id))
        # A bot cannot look a person up by username.
        named = (room for room in self.rooms.values() if room.username)
        return next((r for r in named if f"@{r.username}".lower() == chat_id.lower()), None)

    def known(self, chat_id: int | str) -> Chat:
        """The chat that a test or the page names."""
        if chat := self.get(chat_id):
            return chat
        raise ValueError(f"The sandbox has no chat {chat_id}")

    def addressed(self, chat_id: int | str) -> Chat:
        """The chat that the bot names."""
        chat = self.get(chat_id)
        if chat is None:
            raise bad_request("chat not found")
        if chat.migrated_to:
            raise bad_request(
                "group chat was upgraded to a supergroup chat", migrate_to_chat_id=chat.migrated_to
            )
        return chat
