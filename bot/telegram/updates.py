"""The parts of an update that Dibs acts on."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Struct, field

# What Dibs subscribes to. Telegram may still send other kinds.
KINDS = ("message", "callback_query", "pre_checkout_query", "my_chat_member")

Id = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
# Seconds since 1970, up to the last year that `datetime` has.
Date = Annotated[int, msgspec.Meta(ge=0, le=253_402_300_799)]

# PostgreSQL refuses NUL and no database can store half a surrogate pair. Callback data and
# invoice payloads can hold both.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MAYBE_UNSTORABLE = re.compile(r"\\u(0000|d[89a-f])", re.IGNORECASE)


class NotAnUpdate(ValueError):
    pass


class User(Struct):
    id: Id
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""
    language_code: str = ""
    is_premium: bool = False

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Chat(Struct):
    id: Id
    type: str = ""
    title: str = ""
    username: str = ""

    @property
    def is_private(self) -> bool:
        return self.type == "private"


class Payment(Struct):
    currency: str
    total_amount: Id
    invoice_payload: str
    telegram_payment_charge_id: str


class Topic(Struct):
    topic_id: Id


class Button(Struct):
    callback_data: str = ""


class Keyboard(Struct):
    inline_keyboard: list[list[Button]] = []


class Contact(Struct):
    phone_number: str
    # It is 0 for someone in their address book who is not on Telegram.
    user_id: Id = 0


class PhotoSize(Struct):
    file_id: str
    width: Id = 0


class Document(Struct):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: Id = 0


class Message(Struct):
    chat: Chat
    message_id: Id = 0
    date: Date = 0
    sender: User | None = field(default=None, name="from")
    text: str = ""
    sender_chat: Any = None
    forward_origin: Any = None
    forward_date: Any = None
    via_bot: Any = None
    is_automatic_forward: bool = False
    reply_to_message: "Message | None" = None
    successful_payment: Payment | None = None
    refunded_payment: Payment | None = None
    message_thread_id: Id = 0
    is_topic_message: bool = False
    direct_messages_topic: Topic | None = None
    caption: str = ""
    contact: Contact | None = None
    photo: list[PhotoSize] = []
    document: Document | None = None
    # The photos of an album come as messages of their own, which share this id.
    media_group_id: str = ""
    entities: list[dict[str, Any]] = []
    caption_entities: list[dict[str, Any]] = []
    # A `Keyboard`, left unread until it is needed, since every press carries one.
    reply_markup: Any = None

    @property
    def words(self) -> str:
        return self.text or self.caption

    @property
    def formatting(self) -> list[dict[str, Any]]:
        return self.entities or self.caption_entities

    @property
    def photo_id(self) -> str:
        """The `file_id` of its photo's largest size, if it has a photo."""
        return max(self.photo, key=lambda size: size.width).file_id if self.photo else ""


class CallbackQuery(Struct):
    id: str
    sender: User = field(name="from")
    data: str = ""
    message: Message | None = None


class PreCheckoutQuery(Struct):
    id: str
    sender: User = field(name="from")
    currency: str
    total_amount: Id
    invoice_payload: str


class ChatMember(Struct):
    status: str


class ChatMemberUpdated(Struct):
    chat: Chat
    sender: User = field(name="from")
    date: Date
    new_chat_member: ChatMember


class Content(Struct):
    message: Message | None = None
    callback_query: CallbackQuery | None = None
    pre_checkout_query: PreCheckoutQuery | None = None
    my_chat_member: ChatMemberUpdated | None = None


class _Origin(Struct):
    sender: User | None = field(default=None, name="from")
    chat: Chat | None = None
    # In place of `from`, in a poll's answer, a reaction and a business connection.
    user: User | None = None


@dataclass(slots=True)
class Update:
    id: int
    kind: str
    payload: str
    content: Content
    # Why the content is empty although the kind is one of ours.
    flaw: str = ""
    # Whose update it is, even if it is of a kind that Dibs ignores: erasure must find it.
    user_id: int | None = None
    chat_id: int | None = None
    # As it came, even if that is not valid UTF-8.
    body: bytes = b""


def parse_update(body: bytes) -> Update:
    """Anything with an `update_id` is an update: refusing one would block its chat for a day."""
    payload = body.decode(errors="replace")
    try:
        raw = json.loads(payload)
        if _MAYBE_UNSTORABLE.search(payload):
            raw = json.loads(_UNSTORABLE.sub("\ufffd", _without_nul(raw)))
        update_id = msgspec.convert(raw["update_id"], Id)
    except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        raise NotAnUpdate("the body is not a JSON object with a whole-number update_id") from None
    kind = next((name[:40] for name in raw if name != "update_id"), "empty")
    update = Update(update_id, kind, payload, Content(), body=body)
    update.user_id, update.chat_id = _origin_of(raw.get(kind))
    try:
        update.content = msgspec.convert(raw, Content)
    except (msgspec.ValidationError, RecursionError) as error:
        update.flaw = str(error)
    return update


def _origin_of(part: Any) -> tuple[int | None, int | None]:
    """The ids of the person and of the chat."""
    try:
        origin = msgspec.convert(part, _Origin)
    except msgspec.ValidationError:
        return None, None
    # The chat comes first, because the sender of a refund can be the bot.
    person = origin.chat if origin.chat and origin.chat.is_private else origin.sender or origin.user
    return person.id if person else None, origin.chat.id if origin.chat else None


def _without_nul(raw: Any) -> str:
    # Matching every escape keeps an escaped backslash before "u0000" from being taken for a NUL.
    text = json.dumps(raw, ensure_ascii=False)
    return re.sub(r"\\(u0000|.)", lambda m: "\ufffd" if m[1] == "u0000" else m[0], text)
