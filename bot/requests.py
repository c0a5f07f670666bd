"""Reading an update as a request. This touches no database."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from bot import buttondata
from bot.identity import bot_id
from bot.outbox.unknown import Sighting
from bot.telegram.updates import (
    CallbackQuery,
    Chat,
    ChatMemberUpdated,
    Message,
    Payment,
    PreCheckoutQuery,
    Update,
    User,
)
from pools.claiming import UNDECIDED
from pools.models import Pool

_COMMAND = re.compile(
    r"/(?P<name>\w+)(?:@(?P<bot>\w+))?(?:\s+(?P<argument>\S+)(?P<rest>.*)|\s*)", re.DOTALL
)
# `3` or `3 people`. Not `+2` or `2 or 3`, which are better asked about than guessed.
_PARTY = re.compile(r"[^\w+-]*(\d{1,9})[^\d+]*")
_START_LINK = re.compile(
    r"\W*(?:(?:https?://)?(?:t|telegram)\.me/|tg://resolve\?domain=)(?P<bot>\w+)"
    r"/?[?&]start=(?P<slug>[\w-]+)\W*",
    re.IGNORECASE,
)
# Quotes, brackets, an exclamation mark or an emoji round a name are no part of it.
_TRIMMED = re.compile(r"[^\w-]*([\w-]+)[^\w-]*")
# Direction marks and their like, which keyboards for Arabic and Persian put in unseen.
_UNSEEN = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
# It begins each message that passes a person's words on. A reply to one is never a command.
PASSED_ON_MARK = "💬"


class Ignored(Exception):
    """The update asks for nothing. The message says why, for the operator."""


@dataclass(slots=True)
class Request:
    # `/name` for a command, and a plain word for anything else.
    action: str
    user: User
    # Where it came from. A checkout, or a press in inline mode, has no chat.
    chat: Chat | None = None
    date: int = 0
    message_id: int = 0
    is_press: bool = False
    slug: str = ""
    claim_id: int | None = None
    payment: Payment | PreCheckoutQuery | None = None
    sighting: Sighting | None = None
    # The gate's finding. None: not checked, or could not check.
    member: bool | None = None
    # The state of the claim when the pressed button was drawn, if the button says.
    drawn_for: str = ""
    # What a reply must carry to land in the same topic.
    topic: dict[str, int] = field(default_factory=dict)
    # The required chats that Telegram says they are not in.
    missing: tuple[str, ...] = ()
    # The seats asked for. UNDECIDED if something else stands where their number would.
    party: int | None = None
    # What `slug` carried, if it is a link's payload: a campaign's tag, or a personal token.
    source: str = ""
    token: str = ""
    arrived_at: datetime = field(default_factory=timezone.now)
    # Telegram would not say whether they are a member, and asking again will not help.
    check_refused: bool = False
    # The required chats about which Telegram gave neither a yes nor a no.
    unchecked: tuple[str, ...] = ()
    # Their answer to a challenge.
    pick: int | None = None
    # The required chats that could be checked for others, but not for this person.
    unseen: tuple[str, ...] = ()
    # It has waited for its check, and its turn has come.
    was_kept: bool = False
    update_id: int = 0
    # Telegram's id of a press, which is the same in every update that carries it.
    press_id: str = ""
    # What they wrote, or the message whose button they pressed.
    message: Message | None = None
    # The pool that `slug` leads to, as it was when that was last looked up.
    pool: Pool | None = None
    # The bot has been added to a channel or group, or its rights there have changed.
    membership: ChatMemberUpdated | None = None

    @property
    def is_private(self) -> bool:
        return self.chat is not None and self.chat.is_private

    @property
    def is_claim(self) -> bool:
        return self.action in ("claim", "/claim", "/start") and bool(self.slug)


def interpret(update: Update, own_username: Callable[[], str]) -> Request:
    content = update.content
    if content.message:
        request = _from_message(content.message, own_username)
    elif content.callback_query:
        request = _from_press(content.callback_query)
    elif query := content.pre_checkout_query:
        request = Request("checkout", query.sender, payment=query)
    elif content.my_chat_member:
        request = _from_membership(content.my_chat_member)
    else:
        raise Ignored(f"malformed: {update.flaw}" if update.flaw else "not a kind that Dibs uses")
    if request.user.is_bot or request.user.id <= 0:
        raise Ignored("sent by a bot")
    request.update_id = update.id
    return request


def _from_message(message: Message, own_username: Callable[[], str]) -> Request:
    chat, sender = message.chat, message.sender
    if message.refunded_payment and chat.is_private:
        # The sender of a refund can be the bot itself.
        return Request(
            "refunded", User(chat.id), chat, message.date, payment=message.refunded_payment
        )
    if message.sender_chat or not sender:
        raise Ignored("sent as a channel or by an anonymous admin")
    request = Request("chatter", sender, chat, message.date, message.message_id, message=message)
    if payment := message.successful_payment or message.refunded_payment:
        request.action = "paid" if message.successful_payment else "refunded"
        request.payment = payment
        return request
    if message.forward_origin or message.forward_date or message.is_automatic_forward:
        if not chat.is_private:
            raise Ignored("a forward")
        request.action = "forward"
        return request
    if message.via_bot:
        raise Ignored("sent through another bot")

    quoted = message.reply_to_message
    if quoted and quoted.sender and quoted.sender.id == bot_id():
        request.sighting = Sighting(quoted.chat.id, quoted.message_id, quoted.words)
    request.topic = _topic_of(message)
    text = _UNSEEN.sub("", message.text).strip()
    if chat.is_private and request.sighting and request.sighting.text.startswith(PASSED_ON_MARK):
        request.action = "nothing"
    elif chat.is_private and (slug := _slug_in_link(text, own_username)):
        request.action, request.slug = "/start", slug
    elif command := _COMMAND.fullmatch(text):
        if command["bot"] and command["bot"].lower() != own_username().lower():
            raise Ignored("a command for another bot")
        request.action = f"/{command['name'].lower()}"
        argument = command["argument"] or ""
        request.slug = _slug_in_link(argument, own_username) or _slug_as_typed(argument)
        if request.action == "/claim" and command["rest"]:
            number = _PARTY.fullmatch(command["rest"])
            request.party = int(number[1]) if number else UNDECIDED
    elif not chat.is_private and not request.sighting:
        raise Ignored("talk in a group")
    elif quoted or not message.text:
        request.action = "nothing"
    return request


def _slug_in_link(text: str, own_username: Callable[[], str]) -> str:
    link = _START_LINK.fullmatch(text)
    return link["slug"].lower() if link and link["bot"].lower() == own_username().lower() else ""


def _slug_as_typed(argument: str) -> str:
    trimmed = _TRIMMED.fullmatch(argument)
    return (trimmed[1] if trimmed else argument).lower()


def _topic_of(message: Message) -> dict[str, int]:
    if message.direct_messages_topic:
        return {"direct_messages_topic_id": message.direct_messages_topic.topic_id}
    # Replies in an ordinary group have a thread too, which is no topic and cannot be sent to.
    return {"message_thread_id": message.message_thread_id} if message.is_topic_message else {}


def _from_press(query: CallbackQuery) -> Request:
    request = Request("stale_button", query.sender, is_press=True)
    request.press_id, request.message = query.id, query.message
    if message := query.message:
        request.chat, request.topic = message.chat, _topic_of(message)
        request.sighting = Sighting(message.chat.id, message.message_id, message.words, query.data)
    if press := buttondata.read(query.data):
        request.action, request.party, request.slug = press.action, press.party, press.word
        request.claim_id, request.drawn_for, request.pick = press.claim_id, press.state, press.pick
    return request


def _from_membership(change: ChatMemberUpdated) -> Request:
    if not change.chat.is_private:
        return Request("membership", change.sender, change.chat, change.date, membership=change)
    action = "block" if change.new_chat_member.status == "kicked" else "unblock"
    return Request(action, change.sender, change.chat, change.date)
