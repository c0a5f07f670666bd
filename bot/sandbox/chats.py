"""Chats, who is in them and what was said there."""

import itertools
import time
from dataclasses import dataclass, field

from bot.sandbox.members import PERMISSIONS, Status, standing
from bot.sandbox.wire import Json, Refusal, bad_request

# All private chats and basic groups of one bot draw on one sequence of message ids.
SHARING_IDS = ("private", "group")
# For each kind of message, the permission that it needs and its name in Telegram's refusal.
NEEDED_TO_SEND = {
    "text": ("can_send_messages", "text messages"),
    "invoice": ("can_send_messages", "invoice messages"),
    "photo": ("can_send_photos", "photos"),
    "document": ("can_send_documents", "documents"),
}


@dataclass(slots=True)
class Numbers:
    """A counter that can be stored."""

    last: int = 0

    def __next__(self) -> int:
        self.last += 1
        return self.last


@dataclass(slots=True)
class Chat:
    """A group, a channel, or a person's private chat, which shares that person's id."""

    id: int
    type: str
    name: str
    username: str | None
    message_ids: Numbers
    started: bool = False
    blocked: bool = False
    bot_is_admin: bool = False
    migrated_to: int | None = None
    members: set[int] = field(default_factory=set)
    messages: dict[int, Json] = field(default_factory=dict)
    from_bot: dict[int, Json] = field(default_factory=dict)
    deleted: set[int] = field(default_factory=set)
    language_code: str | None = None
    deactivated: bool = False
    # Known only from the bot's database. A newcomer to the page is never given such a person.
    from_the_past: bool = False
    # A supergroup may be a "forum", or hold a channel's "direct_messages".
    flavour: str = ""
    # What the owner has made of people, and of the bot while it is no admin.
    statuses: dict[int, Status] = field(default_factory=dict)
    bot_otherwise: Status = "member"
    bot_can_post: bool = True
    # The permissions that a group denies to everyone but its admins.
    denied: set[str] = field(default_factory=set)
    closed_topics: set[int] = field(default_factory=set)
    join_by_request: bool = False
    join_requests: set[int] = field(default_factory=set)
    # Telegram cannot look this person up in any chat.
    unresolvable: bool = False
    is_premium: bool = False
    # The buttons that the bot has put in place of the keyboard, as its `reply_markup` gave them.
    reply_keyboard: Json = field(default_factory=dict)
    uneditable: set[int] = field(default_factory=set)
    # When each person's boost of this chat began, in seconds since 1970.
    boosted_at: dict[int, int] = field(default_factory=dict)
    # The rights with which a person made the bot an admin. Without them it has the usual ones.
    bot_rights: dict[str, bool] = field(default_factory=dict)

    @property
    def private(self) -> bool:
        return self.type == "private"

    @property
    def bot_status(self) -> Status:
        return "administrator" if self.bot_is_admin else self.bot_otherwise

    @bot_status.setter
    def bot_status(self, status: Status) -> None:
        self.bot_is_admin = status == "administrator"
        self.bot_otherwise = "member" if self.bot_is_admin else status

    def as_chat(self) -> Json:
        flavour = {f"is_{self.flavour}": True} if self.flavour else {}
        return {"id": self.id, "type": self.type, **self._names(), **flavour}

    def rules(self) -> Json:
        """The fields of getChat that say what members may do, and how they get in."""
        rules: Json = {}
        if self.type in ("group", "supergroup"):
            rules["permissions"] = {name: name not in self.denied for name in PERMISSIONS}
        if self.join_by_request and self.type == "supergroup":
            rules["join_by_request"] = True
        return rules

    def as_user(self) -> Json:
        language = {"language_code": self.language_code} if self.language_code else {}
        premium = {"is_premium": True} if self.is_premium else {}
        return {"id": self.id, "is_bot": False, **self._names(), **language, **premium}

    def as_topic(self) -> Json:
        """The field of a message in this person's part of a channel's direct messages."""
        return {"direct_messages_topic": {"topic_id": self.id, "user": self.as_user()}}

    def _names(self) -> Json:
        names = {"first_name" if self.private else "title": self.name}
        return names | {"username": self.username} if self.username else names

    def bot_standing(self, bot: Json) -> Json:
        rights = self.bot_rights | {"can_post_messages": self.bot_can_post}
        return standing(bot, self.bot_status, rights=rights)

    @property
    def has_bot(self) -> bool:
        return self.bot_status not in ("left", "kicked")

    def is_run_by(self, person: "Chat") -> bool:
        return self.standing_of(person)["status"] in ("creator", "administrator")

    def standing_of(self, person: "Chat") -> Json:
        inside = person is self or person.id in self.members
        status = self.statuses.get(person.id)
        lasting = ("creator", "administrator", "restricted") if inside else ("restricted", "kicked")
        if status is None or status not in lasting:
            status = "member" if inside else "left"
        return standing(person.as_user(), status, inside=inside)

    def change(self, by: Json, old: Json, new: Json) -> Json:
        """The content of an update about somebody's standing here."""
        return {
            "chat": self.as_chat(),
            "from": by,
            "date": int(time.time()),
            "old_chat_member": old,
            "new_chat_member": new,
        }

    def post(self, content: Json) -> Json:
        number = next(self.message_ids)
        message = {"message_id": number, "chat": self.as_chat(), "date": int(time.time())} | content
        self.messages[number] = message
        return message

    def delete(self, message_id: int) -> None:
        del self.messages[message_id]
        self.from_bot.pop(message_id, None)
        self.deleted.add(message_id)

    def in_topic(self, topic: int) -> Json:
        """The fields of a message in that topic of a forum. The General topic has no id."""
        opening = self.messages.get(topic, {})
        if "forum_topic_created" not in opening:
            raise bad_request("message thread not found")
        return {"message_thread_id": topic, "is_topic_message": True, "reply_to_message": opening}

    def bot_hears(self, message: Json, bot: Json, privacy_mode: bool) -> bool:
        if not self.has_bot:
            return False
        if self.private or self.bot_is_admin or not privacy_mode:
            return True
        if message.get("reply_to_message", {}).get("from") == bot:
            return True
        commands = (each for each in message.get("entities", []) if each["type"] == "bot_command")
        first = next(commands, None)
        if first is None or first["offset"] != 0:
            return False
        _, _, addressee = message["text"][: first["length"]].partition("@")
        # A bare command goes to the bot that last wrote here, and the sandbox has one bot.
        return addressee.lower() == bot["username"].lower() if addressee else bool(self.from_bot)

    def require_readable(self) -> None:
        if self.bot_status == "kicked":
            raise Refusal(403, f"Forbidden: bot was kicked from the {self.type} chat")
        if not self.username:
            self._require_inside()

    def require_writable(self) -> None:
        if self.deactivated:
            raise Refusal(403, "Forbidden: user is deactivated")
        if self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if self.private and not self.started:
            raise Refusal(403, "Forbidden: bot can't initiate conversation with a user")
        self.require_readable()
        self._require_inside()
        may_post = self.type != "channel" or (self.bot_is_admin and self.bot_can_post)
        if self.bot_status == "restricted" or not may_post:
            raise bad_request("not enough rights to send text messages to the chat")

    def require_permission_for(self, content: Json) -> None:
        """A group's default permissions bind the bot unless it is an admin."""
        kind = next((kind for kind in ("photo", "document", "invoice") if kind in content), "text")
        permission, words = NEEDED_TO_SEND[kind]
        if permission in self.denied and not self.bot_is_admin:
            raise bad_request(f"not enough rights to send {words} to the chat")

    def _require_inside(self) -> None:
        if self.bot_status == "left":
            raise Refusal(403, f"Forbidden: bot is not a member of the {self.type} chat")


def quoted(message: Json) -> Json:
    """A message as it appears inside a reply to it: quotes do not nest."""
    return {name: value for name, value in message.items() if name != "reply_to_message"}


class Chats:
    def __init__(self) -> None:
        self.people: dict[int, Chat] = {}
        self.rooms: dict[int, Chat] = {}
        self.shared_ids = Numbers()
        self.room_ids_start = 0

    def add(self, id: int, type: str, name: str, username: str | None) -> Chat:
        if type not in ("private", "group", "supergroup", "channel"):
            raise ValueError(f"{type!r} is not a type of chat")
        if (id > 0) != (type == "private"):
            raise ValueError("A person's id is positive, and a group's or channel's is negative")
        ids = self.shared_ids if type in SHARING_IDS else Numbers(self.room_ids_start)
        chat = Chat(id, type, name, None, ids)
        self.name(chat, username or "")
        (self.people if chat.private else self.rooms)[id] = chat
        return chat

    def name(self, chat: Chat, username: str) -> None:
        username = username.removeprefix("@")
        others = itertools.chain(self.rooms.values(), self.people.values())
        names = (each.username.lower() for each in others if each.username and each.id != chat.id)
        if username and username.lower() in names:
            raise ValueError(f"@{username} is taken")
        chat.username = username or None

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
