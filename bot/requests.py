"""Reading an update as a request. This touches no database."""

import re
from collections.abc import Callable
from dataclasses import dataclass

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

_COMMAND = re.compile(r"/(?P<name>\w+)(?:@(?P<bot>\w+))?(?:\s+(?P<argument>\S+).*|\s*)", re.DOTALL)
_BUTTON = re.compile(r"claim:(?P<slug>.+)|(?P<action>cancel|accept|invoice):(?P<id>[0-9]{1,18})")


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
    request = Request("chatter", sender, chat, message.date, message.message_id)
    if payment := message.successful_payment or message.refunded_payment:
        request.action = "paid" if message.successful_payment else "refunded"
        request.payment = payment
        return request
    if message.forward_origin or message.forward_date or message.is_automatic_forward:
        raise Ignored("a forward")
    if message.via_bot:
        raise Ignored("sent through another bot")

    quoted = message.reply_to_message
    if quoted and quoted.sender and quoted.sender.id == bot_id():
        request.sighting = Sighting(quoted.chat.id, quoted.message_id, quoted.text)
    if command := _COMMAND.fullmatch(message.text):
        if command["bot"] and command["bot"].lower() != own_username().lower():
            raise Ignored("a command for another bot")
        request.action = f"/{command['name'].lower()}"
        request.slug = (command["argument"] or "").lower()
    elif not chat.is_private and not request.sighting:
        raise Ignored("talk in a group")
    elif quoted or not message.text:
        request.action = "nothing"
    return request


def _from_press(query: CallbackQuery) -> Request:
    request = Request("stale_button", query.sender, is_press=True)
    if message := query.message:
        request.chat = message.chat
        request.sighting = Sighting(message.chat.id, message.message_id, message.text, query.data)
    if button := _BUTTON.fullmatch(query.data):
        request.action = button["action"] or "claim"
        request.slug = (button["slug"] or "").lower()
        request.claim_id = int(button["id"]) if button["id"] else None
    return request


def _from_membership(change: ChatMemberUpdated) -> Request:
    if not change.chat.is_private:
        raise Ignored("the bot's membership of a group or channel")
    action = "block" if change.new_chat_member.status == "kicked" else "unblock"
    return Request(action, change.sender, change.chat, change.date)
