"""The Bot API's methods for messages, chats and payments. Each runs under the world's lock."""

import time
from collections.abc import Callable

import msgspec

from bot.sandbox import menu
from bot.sandbox import params as shapes
from bot.sandbox.chats import Chat, quoted
from bot.sandbox.entities import as_shown
from bot.sandbox.files import DOCUMENT_ID
from bot.sandbox.links import require_answer_link
from bot.sandbox.members import ADMIN_RIGHTS as ADMIN_RIGHTS
from bot.sandbox.menu import set_my_commands
from bot.sandbox.params import parse
from bot.sandbox.wire import Json, Refusal, bad_request
from bot.sandbox.world import World

EDITABLE = ("text", "entities", "link_preview_options", "reply_markup")
CAPTIONED = ("caption", "caption_entities", "reply_markup")
DELETABLE_SECONDS = 48 * 3600
BOOST_SECONDS = 365 * 86400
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
    reads_all = not world.privacy_mode
    return world.bot | {"can_join_groups": True, "can_read_all_group_messages": reads_all}


def send_message(world: World, params: Json) -> Json:
    request = parse(params, shapes.SendMessage)
    return _send(world, request, _text_content(request))


def send_photo(world: World, params: Json) -> Json:
    request = parse(params, shapes.SendPhoto)
    photo = {"photo": _photo(world, request.photo)}
    return _send(world, request, photo | _caption_content(request, request.reply_markup))


def send_document(world: World, params: Json) -> Json:
    request = parse(params, shapes.SendDocument)
    document = {"document": world.documents.describe(request.document)}
    return _send(world, request, document | _caption_content(request, request.reply_markup))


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
    content = {"invoice": invoice, "reply_markup": _keyboard(request.reply_markup) or pay_button}
    message = _send(world, request, content)
    world.stars.add_invoice(message, request.payload)
    return message


def edit_message_text(world: World, params: Json) -> Json:
    request = parse(params, shapes.EditMessageText)
    return _edit(world, request, EDITABLE, _text_content(request))


def edit_message_caption(world: World, params: Json) -> Json:
    request = parse(params, shapes.EditMessageCaption)
    return _edit(world, request, CAPTIONED, _caption_content(request, request.reply_markup))


def edit_message_media(world: World, params: Json) -> Json:
    """It also turns a text into a photo. No method does the reverse."""
    request = parse(params, shapes.EditMessageMedia)
    photo = {"photo": _photo(world, request.media.media)}
    content = photo | _caption_content(request.media, request.reply_markup)
    return _edit(world, request, (*EDITABLE, *CAPTIONED), content)


def edit_message_reply_markup(world: World, params: Json) -> Json:
    request = parse(params, shapes.EditMessageReplyMarkup)
    keyboard = _keyboard(request.reply_markup)
    return _edit(world, request, ("reply_markup",), {"reply_markup": keyboard} if keyboard else {})


def delete_message(world: World, params: Json) -> bool:
    request = parse(params, shapes.ToMessage)
    chat = _readable_chat(world, request)
    message = chat.messages.get(request.message_id)
    if message is None:
        raise bad_request("message to delete not found")
    own = request.message_id in chat.from_bot and chat.type != "channel"
    recent = time.time() - message["date"] < DELETABLE_SECONDS
    if not (own or chat.private or chat.bot_is_admin) or not recent:
        raise bad_request("message can't be deleted")
    chat.delete(request.message_id)
    return True


def answer_callback_query(world: World, params: Json) -> bool:
    request = parse(params, shapes.AnswerCallbackQuery)
    if request.url:
        require_answer_link(request.url, world.bot["username"])
    world.presses.answer(request.callback_query_id, params)
    return True


def answer_pre_checkout_query(world: World, params: Json) -> bool:
    request = parse(params, shapes.AnswerPreCheckoutQuery)
    world.checkouts.answer(request.pre_checkout_query_id, params | {"ok": request.ok})
    return True


def get_chat(world: World, params: Json) -> Json:
    chat = _readable_chat(world, parse(params, shapes.ToChat))
    return chat.as_chat() | chat.rules() | CHAT_DETAILS


def get_chat_member(world: World, params: Json) -> Json:
    request = parse(params, shapes.GetChatMember)
    chat = _readable_chat(world, request)
    if chat.type == "channel" and not chat.bot_is_admin:
        raise bad_request("member list is inaccessible")
    if request.user_id == world.bot["id"]:
        return chat.bot_standing(world.bot)
    person = world.chats.people.get(request.user_id)
    if person is None:
        raise bad_request("user not found")
    if person.unresolvable:
        raise bad_request("PARTICIPANT_ID_INVALID")
    return chat.standing_of(person)


def get_user_chat_boosts(world: World, params: Json) -> Json:
    request = parse(params, shapes.GetChatMember)
    chat = _readable_chat(world, request)
    if chat.type not in ("channel", "supergroup"):
        raise bad_request("PEER_ID_INVALID")
    if not chat.bot_is_admin:
        raise bad_request("CHAT_ADMIN_REQUIRED")
    if (since := chat.boosted_at.get(request.user_id)) is None:
        return {"boosts": []}
    boost = {
        "boost_id": f"{chat.id}:{request.user_id}",
        "add_date": since,
        "expiration_date": since + BOOST_SECONDS,
        "source": {"source": "premium", "user": world.chats.people[request.user_id].as_user()},
    }
    return {"boosts": [boost]}


def get_file(world: World, params: Json) -> Json:
    file_id = parse(params, shapes.GetFile).file_id
    return (world.documents if file_id.startswith(DOCUMENT_ID) else world.photos).file(file_id)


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


def _readable_chat(world: World, request: shapes.ToChat) -> Chat:
    chat = world.chats.addressed(request.chat_id)
    chat.require_readable()
    return chat


def _writable_chat(world: World, request: shapes.ToChat) -> Chat:
    if request.chat_id == world.bot["id"]:
        raise Refusal(403, "Forbidden: the bot can't send messages to the bot")
    chat = world.chats.addressed(request.chat_id)
    chat.require_writable()
    return chat


def _keyboard(markup: shapes.Keyboard | None) -> Json | None:
    return msgspec.to_builtins(markup) if markup and markup.buttons else None


def _text_content(request: shapes.SendMessage) -> Json:
    text, entities = as_shown(request.text, request.entities)
    if not text.strip():
        raise bad_request("text must be non-empty")
    content = {
        "text": text,
        "entities": entities,
        "link_preview_options": msgspec.to_builtins(request.link_preview_options),
        "reply_markup": _keyboard(request.reply_markup),
    }
    return {name: value for name, value in content.items() if value}


def _photo(world: World, given: object) -> list[Json]:
    return world.photos.sizes(given if isinstance(given, str) else "")


def _caption_content(
    request: shapes.Captioned | shapes.EditMessageCaption | shapes.InputPhoto,
    keyboard: shapes.Keyboard | None,
) -> Json:
    caption, entities = as_shown(request.caption, request.caption_entities)
    content = zip(CAPTIONED, (caption, entities, _keyboard(keyboard)), strict=True)
    return {name: value for name, value in content if value}


def _topic(world: World, chat: Chat, request: shapes.Outgoing, original: Json) -> Json:
    """The fields that place a message within its chat. In a forum, a reply joins its original."""
    if chat.flavour == "direct_messages":
        if not request.direct_messages_topic_id:
            raise bad_request("channel direct messages topic must be specified")
        if request.direct_messages_topic_id not in chat.members:
            raise bad_request("topic not found")
        return world.chats.people[request.direct_messages_topic_id].as_topic()
    topic = request.message_thread_id or original.get("message_thread_id")
    if topic in chat.closed_topics:
        raise bad_request("TOPIC_CLOSED")
    return chat.in_topic(topic) if topic else {}


def _send(world: World, request: shapes.Outgoing, content: Json) -> Json:
    chat = _writable_chat(world, request)
    chat.require_permission_for(content)
    markup = request.reply_markup
    if markup and not markup.is_inline:
        if chat.type == "channel" or "invoice" in content:
            raise bad_request("inline keyboard expected")
        if not chat.private and any(key.request_contact for row in markup.keyboard for key in row):
            raise bad_request("phone number can be requested in private chats only")
        if not chat.private and markup.chat_requests:
            raise bad_request("chats can be requested in private chats only")
    if reply := request.reply_parameters:
        if original := chat.messages.get(reply.message_id):
            content["reply_to_message"] = quoted(original)
        elif not reply.allow_sending_without_reply:
            raise bad_request("message to be replied not found")
    topic = _topic(world, chat, request, content.get("reply_to_message", {}))
    if request.allow_paid_broadcast and not world.paid_broadcasts:
        raise bad_request("FLOODSKIP_NOT_ALLOWED")
    world.flood.admit(chat, request.allow_paid_broadcast)
    sender = {"sender_chat": chat.as_chat()} if chat.type == "channel" else {"from": world.bot}
    message = chat.post(sender | topic | content)
    chat.from_bot[message["message_id"]] = message
    if markup and not markup.is_inline:
        # Telegram leaves such a keyboard out of the message, which can then never be edited.
        chat.uneditable.add(message["message_id"])
        if markup.keyboard or markup.remove_keyboard:
            chat.reply_keyboard = msgspec.to_builtins(markup) if markup.keyboard else {}
    return message


def _edit(
    world: World,
    request: shapes.EditMessageText | shapes.EditMessageReplyMarkup,
    replaced: tuple[str, ...],
    content: Json,
) -> Json:
    """A replaced field that `content` lacks is removed, and so is an omitted keyboard."""
    chat = _writable_chat(world, request)
    if request.message_id not in chat.messages:
        raise bad_request("message to edit not found")
    old = chat.from_bot.get(request.message_id)
    # Not even the keyboard of an invoice can be edited.
    if old is None or "invoice" in old or request.message_id in chat.uneditable:
        raise bad_request("message can't be edited")
    if request.reply_markup and not request.reply_markup.is_inline:
        raise bad_request("inline keyboard expected")
    if replaced == EDITABLE and "text" not in old:
        raise bad_request("there is no text in the message to edit")
    if replaced == CAPTIONED and not old.keys() & {"photo", "document"}:
        raise bad_request("there is no caption in the message to edit")
    new = {name: old[name] for name in old if name not in replaced} | content
    if new == old:
        raise bad_request(
            "message is not modified: specified new message content and reply markup are exactly "
            "the same as a current content and reply markup of the message"
        )
    world.flood.admit(chat, paid=False)
    new["edit_date"] = int(time.time())
    chat.messages[request.message_id] = chat.from_bot[request.message_id] = new
    return new


METHODS: dict[str, Callable[[World, Json], object]] = {
    "getMe": get_me,
    "setMyCommands": set_my_commands,
    "getMyCommands": menu.get_my_commands,
    "deleteMyCommands": menu.delete_my_commands,
    "setMyDescription": menu.set_my_description,
    "setMyShortDescription": menu.set_my_short_description,
    "sendMessage": send_message,
    "sendPhoto": send_photo,
    "sendDocument": send_document,
    "sendInvoice": send_invoice,
    "editMessageText": edit_message_text,
    "editMessageCaption": edit_message_caption,
    "editMessageMedia": edit_message_media,
    "editMessageReplyMarkup": edit_message_reply_markup,
    "deleteMessage": delete_message,
    "answerCallbackQuery": answer_callback_query,
    "answerPreCheckoutQuery": answer_pre_checkout_query,
    "getChat": get_chat,
    "getChatMember": get_chat_member,
    "getUserChatBoosts": get_user_chat_boosts,
    "getFile": get_file,
    "refundStarPayment": refund_star_payment,
    "getStarTransactions": get_star_transactions,
}
