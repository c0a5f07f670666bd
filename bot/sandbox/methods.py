"""The Bot API's methods for messages, chats and payments. Each runs under the world's lock."""

import time
from collections.abc import Callable

import msgspec

from bot.sandbox import params as shapes
from bot.sandbox.chats import Chat, quoted
from bot.sandbox.params import parse
from bot.sandbox.wire import Json, bad_request
from bot.sandbox.world import World

EDITABLE = ("text", "entities", "link_preview_options", "reply_markup")
ADMIN_RIGHTS = {
    "can_be_edited": False,
    "is_anonymous": False,
    "can_manage_chat": True,
    "can_post_messages": True,
    "can_edit_messages": True,
    "can_delete_messages": True,
    "can_manage_video_chats": False,
    "can_restrict_members": False,
    "can_promote_members": False,
    "can_change_info": False,
    "can_invite_users": False,
    "can_post_stories": False,
    "can_edit_stories": False,
    "can_delete_stories": False,
    "can_send_welcome_messages": False,
}
# Fields that getChat always has, and that mean nothing here.
CHAT_DETAILS = {
    "accent_color_id": 0,
    "max_reaction_count": 11,
    "accepted_gift_types": {
        "unlimited_gifts": False,
        "limited_gifts": False,
        "unique_gifts": False,
        "premium_subscription": False,
        "gifts_from_channels": False,
    },
}


def get_me(world: World, params: Json) -> Json:
    return world.bot | {"can_join_groups": True, "can_read_all_group_messages": False}


def set_my_commands(world: World, params: Json) -> bool:
    world.commands = msgspec.to_builtins(parse(params, shapes.SetMyCommands).commands)
    return True


def send_message(world: World, params: Json) -> Json:
    request = parse(params, shapes.SendMessage)
    return _send(world, request, _text_content(request))


def send_invoice(world: World, params: Json) -> Json:
    request = parse(params, shapes.SendInvoice)
    amount = request.prices[0].amount
    invoice = {
        "title": request.title,
        "description": request.description,
        "start_parameter": request.start_parameter,
        "currency": request.currency,
        "total_amount": amount,
    }
    pay_button = {"inline_keyboard": [[{"text": f"Pay ⭐{amount}", "pay": True}]]}
    content = {"invoice": invoice, "reply_markup": _keyboard(request) or pay_button}
    message = _send(world, request, content)
    world.stars.add_invoice(message, request.payload)
    return message


def edit_message_text(world: World, params: Json) -> Json:
    request = parse(params, shapes.EditMessageText)
    chat = _writable_chat(world, request)
    if request.message_id not in chat.messages:
        raise bad_request("message to edit not found")
    old = chat.from_bot.get(request.message_id)
    if old is None or "text" not in old:
        raise bad_request("message can't be edited")
    new = {name: old[name] for name in old if name not in EDITABLE} | _text_content(request)
    if new == old:
        raise bad_request(
            "message is not modified: specified new message content and reply markup are exactly "
            "the same as a current content and reply markup of the message"
        )
    world.flood.admit(chat, paid=False)
    new["edit_date"] = int(time.time())
    chat.messages[request.message_id] = chat.from_bot[request.message_id] = new
    return new


def answer_callback_query(world: World, params: Json) -> bool:
    world.presses.answer(parse(params, shapes.AnswerCallbackQuery).callback_query_id, params)
    return True


def answer_pre_checkout_query(world: World, params: Json) -> bool:
    request = parse(params, shapes.AnswerPreCheckoutQuery)
    world.checkouts.answer(request.pre_checkout_query_id, params | {"ok": request.ok})
    return True


def get_chat(world: World, params: Json) -> Json:
    return world.chats.addressed(parse(params, shapes.ToChat).chat_id).as_chat() | CHAT_DETAILS


def get_chat_member(world: World, params: Json) -> Json:
    request = parse(params, shapes.GetChatMember)
    chat = world.chats.addressed(request.chat_id)
    if chat.type == "channel" and not chat.bot_is_admin:
        raise bad_request("member list is inaccessible")
    if request.user_id == world.bot["id"]:
        if chat.bot_is_admin:
            return {"status": "administrator", "user": world.bot, **ADMIN_RIGHTS}
        return {"status": "member", "user": world.bot}
    person = world.chats.people.get(request.user_id)
    if person is None:
        raise bad_request("user not found")
    inside = person is chat or person.id in chat.members
    return {"status": "member" if inside else "left", "user": person.as_user()}


def refund_star_payment(world: World, params: Json) -> bool:
    request = parse(params, shapes.RefundStarPayment)
    if not request.telegram_payment_charge_id:
        raise bad_request("CHARGE_ID_EMPTY")
    charge = world.stars.charges.get(request.telegram_payment_charge_id)
    if charge is None:
        raise bad_request("CHARGE_NOT_FOUND")
    if charge.payer.id != request.user_id:
        raise bad_request("USER_ID_INVALID")
    world.refund(charge, deliver=True)
    return True


def get_star_transactions(world: World, params: Json) -> Json:
    page = parse(params, shapes.GetStarTransactions)
    return {"transactions": world.stars.transactions[page.offset : page.offset + page.limit]}


def _writable_chat(world: World, request: shapes.ToChat) -> Chat:
    chat = world.chats.addressed(request.chat_id)
    chat.require_writable()
    return chat


def _keyboard(request: shapes.Outgoing) -> Json | None:
    markup = request.reply_markup
    return msgspec.to_builtins(markup) if markup and markup.buttons else None


def _text_content(request: shapes.SendMessage) -> Json:
    content = {
        "text": request.text,
        "entities": msgspec.to_builtins(request.entities),
        "link_preview_options": request.link_preview_options,
        "reply_markup": _keyboard(request),
    }
    return {name: value for name, value in content.items() if value}


def _send(world: World, request: shapes.Outgoing, content: Json) -> Json:
    chat = _writable_chat(world, request)
    if reply := request.reply_parameters:
        if original := chat.messages.get(reply.message_id):
            content["reply_to_message"] = quoted(original)
        elif not reply.allow_sending_without_reply:
            raise bad_request("message to be replied not found")
    world.flood.admit(chat, request.allow_paid_broadcast)
    sender = {"sender_chat": chat.as_chat()} if chat.type == "channel" else {"from": world.bot}
    message = chat.post(sender | content)
    chat.from_bot[message["message_id"]] = message
    return message


METHODS: dict[str, Callable[[World, Json], object]] = {
    "getMe": get_me,
    "setMyCommands": set_my_commands,
    "sendMessage": send_message,
    "sendInvoice": send_invoice,
    "editMessageText": edit_message_text,
    "answerCallbackQuery": answer_callback_query,
    "answerPreCheckoutQuery": answer_pre_checkout_query,
    "getChat": get_chat,
    "getChatMember": get_chat_member,
    "refundStarPayment": refund_star_payment,
    "getStarTransactions": get_star_transactions,
}
