"""Every error that Telegram lists for a method that Dibs calls, and why it does no harm.

Names in capitals are those of Telegram's core, from core.telegram.org/method/ for the functions
behind each method: messages.sendMessage, sendMedia, uploadMedia, editMessage, deleteMessages,
setBotCallbackAnswer and setBotPrecheckoutResults; channels.getFullChannel, getParticipant and
deleteMessages; contacts.resolveUsername; messages.getFullChat; users.getFullUser; the three of
bots.* for commands; premium.getUserBoosts; and payments.refundStarsCharge. The others are the
Bot API server's own.

When Dibs starts to call another method, or Telegram lists another error, add it here.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.sandbox import Error
from tests.bot.sandbox.rig import keyboard
from tests.support.pictures import png_that_claims

PERSON, GROUP, FORUM, CHANNEL = 7, -1, -1001, -1002

SENDS = {"sendMessage", "sendPhoto", "sendDocument", "sendInvoice"}
EDITS = {"editMessageText", "editMessageCaption", "editMessageMedia", "editMessageReplyMarkup"}
WRITES = SENDS | EDITS
TEXTS = {"sendMessage", "editMessageText"}
PHOTOS = {"sendPhoto", "editMessageMedia"}
FILES = PHOTOS | {"sendDocument"}
CAPTIONS = FILES | {"editMessageCaption"}
FORMATTED = TEXTS | CAPTIONS
# Dibs sends files and invoices to people only.
POSTS = {"sendMessage", "sendPhoto"}
LOOK_UPS = {"getChat", "getChatMember", "getUserChatBoosts"}
MENUS = {"setMyCommands", "getMyCommands", "deleteMyCommands"}
ABOUT_A_CHAT = WRITES | LOOK_UPS | {"deleteMessage"}
ALL = {
    *(*ABOUT_A_CHAT, *MENUS, "answerCallbackQuery", "answerPreCheckoutQuery"),
    *("refundStarPayment", "getStarTransactions", "getFile"),
    *("getMe", "getUpdates", "getWebhookInfo", "setWebhook", "deleteWebhook"),
}


@dataclass(frozen=True)
class Impossible:
    """Only a call that has one of the words of `needs` can meet these, and Dibs makes none."""

    methods: set[str]
    names: str
    why: str
    needs: str = ""


@dataclass(frozen=True)
class Enforced:
    """The sandbox refuses as Telegram does, so any test in which Dibs did this would show it."""

    methods: set[str]
    names: str
    says: str
    # How a call that is otherwise right provokes it: by its parameters, or by what happens first.
    change: dict = field(default_factory=dict)
    after: Callable | None = None
    chat: int = PERSON


@dataclass(frozen=True)
class Handled:
    """Dibs cannot prevent these, so each is fed to it."""

    methods: set[str]
    errors: list[Error]


def refused(*names):
    return [Error(400, f"Bad Request: {name}") for each in names for name in each.split(", ")]


def forbidden(*reasons):
    return [Error(403, f"Forbidden: {reason}") for reason in reasons]


def entity(type, length=2, **fields):
    return {
        "text": "x" * 200,
        "entities": [{"type": type, "offset": 0, "length": length, **fields}],
    }


def a_time(length=2, days_ahead=1, format="Dt"):
    unix_time = int(time.time()) + days_ahead * 86400
    return entity("date_time", length, unix_time=unix_time, date_time_format=format)


def command(name, description):
    return {"commands": [{"command": name, "description": description}]}


def chat_requests(times=1, **fields):
    key = {"text": "Pick", "request_chat": {"request_id": 1, "chat_is_channel": True, **fields}}
    return {"reply_markup": {"keyboard": [[key] * times]}}


IMPOSSIBLE = [
    Impossible(
        WRITES,
        "SCHEDULE_BOT_NOT_ALLOWED SCHEDULE_DATE_INVALID SCHEDULE_DATE_TOO_LATE SCHEDULE_TOO_MUCH "
        "SCHEDULE_STATUS_PRIVATE SEND_AS_PEER_INVALID QUICK_REPLIES_BOT_NOT_ALLOWED "
        "QUICK_REPLIES_TOO_MUCH REPLY_MESSAGES_TOO_MUCH PINNED_DIALOGS_TOO_MUCH YOU_BLOCKED_USER "
        "ENCRYPTION_DECLINED STORIES_NEVER_CREATED STORY_ID_INVALID TTL_MEDIA_INVALID "
        "MEDIA_TTL_INVALID",
        "The Bot API cannot schedule, speak as a chat, block, or use secret chats and stories.",
    ),
    Impossible(
        ALL,
        "RANDOM_ID_EMPTY FROM_MESSAGE_BOT_DISABLED CONNECTION_LAYER_INVALID USER_BOT_REQUIRED "
        "USER_BOT_INVALID CHAT_NOT_MODIFIED",
        "They concern what the Bot API server fills in itself, or a caller that is no bot.",
    ),
    Impossible(
        WRITES | {"deleteMessage"},
        "BUSINESS_CONNECTION_INVALID BUSINESS_CONNECTION_NOT_ALLOWED BUSINESS_PEER_INVALID "
        "BUSINESS_PEER_USAGE_MISSING",
        "Dibs never acts for a business account.",
        "business_connection_id",
    ),
    Impossible(
        WRITES,
        "BOT_DOMAIN_INVALID BOT_INVALID PEER_TYPES_INVALID "
        "BUTTON_USER_INVALID BUTTON_USER_PRIVACY_RESTRICTED REPLY_MARKUP_GAME_EMPTY",
        "Its buttons log nobody in, pick no person, open no profile and start no game.",
        "login_url request_users switch_inline_query_chosen_chat callback_game",
    ),
    Impossible(
        SENDS,
        "EFFECT_CHAT_INVALID QUOTE_TEXT_INVALID SUGGESTED_POST_AMOUNT_INVALID "
        "SUGGESTED_POST_PEER_INVALID",
        "It uses no effects, quotes no part of a message, and suggests no posts.",
        "message_effect_id quote_entities quote_position suggested_post_parameters",
    ),
    Impossible(
        WRITES,
        "POLL_ANSWERS_INVALID POLL_ANSWER_INVALID POLL_OPTION_DUPLICATE POLL_OPTION_INVALID "
        "POLL_QUESTION_INVALID QUIZ_CORRECT_ANSWERS_EMPTY QUIZ_CORRECT_ANSWERS_TOO_MUCH "
        "QUIZ_CORRECT_ANSWER_INVALID QUIZ_MULTIPLE_INVALID BROADCAST_PUBLIC_VOTERS_FORBIDDEN "
        "CHAT_SEND_POLL_FORBIDDEN TODO_ITEMS_EMPTY TODO_ITEM_DUPLICATE BOT_GAMES_DISABLED "
        "GAME_BOT_INVALID EMOTICON_INVALID",
        "It sends no polls, checklists, games or dice.",
        "sendPoll sendChecklist sendGame sendDice",
    ),
    Impossible(
        WRITES,
        "CHAT_SEND_AUDIOS_FORBIDDEN CHAT_SEND_GIFS_FORBIDDEN CHAT_SEND_ROUNDVIDEOS_FORBIDDEN "
        "CHAT_SEND_STICKERS_FORBIDDEN CHAT_SEND_VIDEOS_FORBIDDEN CHAT_SEND_VOICES_FORBIDDEN "
        "VIDEO_CONTENT_TYPE_INVALID VOICE_MESSAGES_FORBIDDEN MEDIA_GROUPED_INVALID",
        "It sends no sound, video, sticker or album.",
        "sendAudio sendAnimation sendVideoNote sendSticker sendVideo sendVoice sendMediaGroup",
    ),
    Impossible(
        WRITES,
        "CHAT_FORWARDS_RESTRICTED INLINE_BOT_REQUIRED",
        "It forwards nothing, and has no inline mode.",
        "forwardMessage copyMessage inline_message_id",
    ),
    Impossible(
        WRITES,
        "EXTERNAL_URL_INVALID WEBDOCUMENT_MIME_INVALID WEBPAGE_CURL_FAILED WEBPAGE_MEDIA_EMPTY "
        "WEBPAGE_NOT_FOUND WEBPAGE_URL_INVALID",
        "It uploads its files, as the sandbox insists, and asks for no preview of an address.",
        "prefer_large_media prefer_small_media",
    ),
    Impossible(
        {"sendInvoice"},
        "PAYMENT_PROVIDER_INVALID",
        "Payments in Stars have no provider.",
        "provider_token provider_data",
    ),
]

ENFORCED = [
    Enforced(TEXTS, "MESSAGE_EMPTY", "message text is empty", {"text": " "}),
    Enforced(TEXTS, "MESSAGE_TOO_LONG", "message is too long", {"text": "x" * 4097}),
    Enforced(CAPTIONS, "MEDIA_CAPTION_TOO_LONG", "caption is too long", {"text": "x" * 1025}),
    Enforced(FORMATTED, "ENTITY_BOUNDS_INVALID", "can't parse entities", entity("bold", 201)),
    Enforced(FORMATTED, "ENTITY_DATE_TOO_LONG", "ENTITY_DATE_TOO_LONG", a_time(length=32)),
    Enforced(FORMATTED, "ENTITY_DATE_INVALID", "ENTITY_DATE_INVALID", a_time(days_ahead=1100)),
    Enforced(FORMATTED, "ENTITY_DATE_FORMAT_INVALID", "Invalid date format", a_time(format="rD")),
    Enforced(
        FORMATTED,
        "ENTITIES_TOO_LONG",
        "ENTITIES_TOO_LONG",
        {"entities": entity("bold")["entities"] * 101},
    ),
    Enforced(
        FORMATTED, "WC_CONVERT_URL_INVALID", "Wrong HTTP URL", entity("text_link", url="http://a")
    ),
    Enforced(WRITES, "BUTTON_URL_INVALID", "Wrong HTTP URL", keyboard(url="http://a")),
    Enforced(
        WRITES, "BUTTON_DATA_INVALID", "BUTTON_DATA_INVALID", keyboard(callback_data="x" * 65)
    ),
    Enforced(
        WRITES,
        "BUTTON_COPY_TEXT_INVALID",
        "BUTTON_COPY_TEXT_INVALID",
        keyboard(copy_text={"text": "x" * 257}),
    ),
    Enforced(WRITES, "REPLY_MARKUP_INVALID", "can't parse inline keyboard button", keyboard()),
    Enforced(
        WRITES,
        "REPLY_MARKUP_TOO_LONG",
        "reply markup is too long",
        {"reply_markup": {"inline_keyboard": [[{"text": "a", "callback_data": "a"}]] * 101}},
    ),
    Enforced(
        WRITES - {"sendInvoice"}, "BUTTON_TYPE_INVALID", "BUTTON_TYPE_INVALID", keyboard(pay=True)
    ),
    Enforced(
        {"sendInvoice"},
        "REPLY_MARKUP_BUY_EMPTY BUTTON_POS_INVALID",
        "REPLY_MARKUP_BUY_EMPTY",
        keyboard(callback_data="a"),
    ),
    Enforced(
        {"sendInvoice"},
        "INVOICE_PAYLOAD_INVALID",
        "INVOICE_PAYLOAD_INVALID",
        {"payload": "x" * 129},
    ),
    Enforced(POSTS, "BUTTON_ID_INVALID", "BUTTON_ID_INVALID", chat_requests(times=2)),
    Enforced(
        POSTS,
        "ADMIN_RIGHTS_EMPTY",
        "ADMIN_RIGHTS_EMPTY",
        chat_requests(user_administrator_rights={"can_post_messages": False}),
    ),
    Enforced(
        POSTS,
        "USER_RIGHTS_MISSING",
        "USER_RIGHTS_MISSING",
        chat_requests(bot_administrator_rights={"can_post_messages": True}),
    ),
    Enforced(FILES, "MEDIA_EMPTY", "file must be non-empty", {"file": b""}),
    Enforced(PHOTOS, "IMAGE_PROCESS_FAILED PHOTO_EXT_INVALID", "IMAGE_PROCESS", {"file": b"text"}),
    Enforced(
        PHOTOS,
        "PHOTO_INVALID_DIMENSIONS",
        "PHOTO_INVALID_DIMENSIONS",
        {"file": png_that_claims(2100, 100)},
    ),
    Enforced(PHOTOS, "FILE_REFERENCE_EMPTY", "wrong file identifier", {"file": "an-id"}),
    Enforced(
        SENDS,
        "REPLY_MESSAGE_ID_INVALID REPLY_TO_INVALID REPLY_TO_USER_INVALID",
        "message to be replied not found",
        {"reply_parameters": {"message_id": 99}},
    ),
    Enforced(SENDS, "USER_IS_BOT USER_BOT_TO_BOT_DISABLED", "to the bot", {"chat_id": 4242}),
    Enforced(ABOUT_A_CHAT, "USERNAME_NOT_OCCUPIED", "chat not found", {"chat_id": "@nobody"}),
    Enforced(WRITES, "USER_IS_BLOCKED", "was blocked", after=lambda s: s.person(PERSON).block()),
    Enforced(
        WRITES,
        "INPUT_USER_DEACTIVATED",
        "user is deactivated",
        after=lambda s: s.person(PERSON).deactivate(),
    ),
    Enforced(
        ABOUT_A_CHAT,
        "CHANNEL_PRIVATE",
        "bot was kicked",
        after=lambda s: s.set_bot_status(CHANNEL, "kicked"),
        chat=CHANNEL,
    ),
    Enforced(
        POSTS,
        "CHAT_SEND_PLAIN_FORBIDDEN CHAT_SEND_PHOTOS_FORBIDDEN",
        "not enough rights to send",
        after=lambda s: s.set_permissions(GROUP, can_send_messages=False, can_send_photos=False),
        chat=GROUP,
    ),
    Enforced(
        POSTS,
        "TOPIC_CLOSED",
        "TOPIC_CLOSED",
        {"message_thread_id": 2},
        lambda s: s.close_topic(FORUM, s.add_topic(FORUM)),
        FORUM,
    ),
    Enforced(POSTS, "TOPIC_DELETED", "thread not found", {"message_thread_id": 9}, chat=FORUM),
    Enforced(EDITS, "MESSAGE_ID_INVALID", "message to edit not found", {"message_id": 99}),
    Enforced(
        {"editMessageText"}, "MESSAGE_NOT_MODIFIED", "message is not modified", {"text": "Before"}
    ),
    Enforced({"deleteMessage"}, "MESSAGE_ID_INVALID", "to delete not found", {"message_id": 99}),
    Enforced(
        {"getChatMember"},
        "PARTICIPANT_ID_INVALID",
        "PARTICIPANT_ID_INVALID",
        after=lambda s: s.person(PERSON).become_unresolvable(),
    ),
    Enforced({"getChatMember"}, "USER_ID_INVALID", "user not found", {"user_id": 99}),
    Enforced(
        {"getUserChatBoosts"},
        "CHAT_ADMIN_REQUIRED",
        "CHAT_ADMIN_REQUIRED",
        after=lambda s: s.set_bot_status(CHANNEL, "member"),
        chat=CHANNEL,
    ),
    Enforced({"answerCallbackQuery"}, "MESSAGE_TOO_LONG", "MESSAGE_TOO_LONG", {"text": "x" * 201}),
    Enforced({"answerCallbackQuery"}, "URL_INVALID", "URL_INVALID", {"url": "https://example.org"}),
    Enforced({"answerCallbackQuery"}, "QUERY_ID_INVALID", "too old", {"callback_query_id": "1"}),
    Enforced({"answerPreCheckoutQuery"}, "ERROR_TEXT_EMPTY", "error_message", {"ok": False}),
    Enforced({"setMyCommands"}, "BOT_COMMAND_INVALID", "BOT_COMMAND_INVALID", command("A b", "c")),
    Enforced(
        {"setMyCommands"},
        "BOT_COMMAND_DESCRIPTION_INVALID",
        "BOT_COMMAND_DESCRIPTION_INVALID",
        command("a", "x" * 257),
    ),
    Enforced({"getFile"}, "FILE_ID_INVALID", "invalid file_id", {"file_id": "an-id"}),
    Enforced(MENUS, "LANG_CODE_INVALID", "invalid language code", {"language_code": "pt-br"}),
    Enforced(
        {"refundStarPayment"},
        "CHARGE_ID_EMPTY",
        "CHARGE_ID_EMPTY",
        {"telegram_payment_charge_id": ""},
    ),
    Enforced({"refundStarPayment"}, "USER_ID_INVALID", "USER_ID_INVALID", {"user_id": 99}),
    Enforced(
        {"refundStarPayment"},
        "CHARGE_ALREADY_REFUNDED",
        "CHARGE_ALREADY_REFUNDED",
        after=lambda s: s.refund(s.transactions[0]["id"]),
    ),
]

HANDLED = [
    Handled(
        ALL,
        [
            # AUTH_KEY_UNREGISTERED, or a token that was revoked.
            Error(401),
            Error(400, "Logged out"),
            # FLOOD_WAIT and SLOWMODE_WAIT.
            Error(429, retry_after=5),
            # RANDOM_ID_DUPLICATE and MSG_WAIT_FAILED, or a server that restarts.
            Error(500),
            Error(502, html=True),
        ],
    ),
    Handled(
        ABOUT_A_CHAT,
        refused(
            "chat not found, PEER_ID_INVALID, CHAT_ID_INVALID, CHANNEL_INVALID, CHANNEL_PRIVATE",
            "CHAT_ADMIN_REQUIRED, MSG_ID_INVALID",
        ),
    ),
    Handled(
        POSTS | EDITS | LOOK_UPS,
        forbidden(
            "bot was kicked from the channel chat",
            "bot is not a member of the supergroup chat",
            "the group chat was deleted",
        ),
    ),
    Handled(
        SENDS,
        forbidden(
            "bot was blocked by the user",
            "user is deactivated",
            "bot can't initiate conversation with a user",
        )
        + refused(
            "ALLOW_PAYMENT_REQUIRED, PAYMENT_UNSUPPORTED, BALANCE_TOO_LOW",
            "PREMIUM_ACCOUNT_REQUIRED, PRIVACY_PREMIUM_REQUIRED",
        ),
    ),
    Handled(
        POSTS | EDITS, refused("CHAT_WRITE_FORBIDDEN, CHAT_RESTRICTED, USER_BANNED_IN_CHANNEL")
    ),
    Handled(
        POSTS,
        refused(
            "CHAT_GUEST_SEND_FORBIDDEN, CHAT_SEND_PLAIN_FORBIDDEN, CHAT_SEND_MEDIA_FORBIDDEN",
            "CHAT_SEND_PHOTOS_FORBIDDEN, not enough rights to send text messages to the chat",
            "TOPIC_CLOSED, TOPIC_DELETED, message thread not found",
            "CHANNEL_MONOFORUM_UNSUPPORTED, REPLY_TO_MONOFORUM_PEER_INVALID",
        ),
    ),
    # An operator's text can have a custom emoji, or a link to a person, that does not exist.
    Handled(FORMATTED, refused("DOCUMENT_INVALID, ENTITY_MENTION_USER_INVALID")),
    Handled(
        FILES,
        refused(
            "FILE_PARTS_INVALID, FILE_PART_LENGTH_INVALID, INPUT_FILE_INVALID, MEDIA_INVALID",
            "MD5_CHECKSUM_INVALID",
        ),
    ),
    Handled(PHOTOS, refused("PHOTO_SAVE_FILE_INVALID, FILE_REFERENCE_EXPIRED")),
    Handled({"sendDocument"}, refused("CHAT_SEND_DOCS_FORBIDDEN")),
    Handled({"sendInvoice"}, refused("BOT_PAYMENTS_DISABLED, CURRENCY_TOTAL_AMOUNT_INVALID")),
    Handled(
        EDITS,
        refused("MESSAGE_AUTHOR_REQUIRED, MESSAGE_EDIT_TIME_EXPIRED, message can't be edited"),
    ),
    Handled({"editMessageMedia"}, refused("MEDIA_NEW_INVALID, MEDIA_PREV_INVALID")),
    # MESSAGE_DELETE_FORBIDDEN.
    Handled({"deleteMessage"}, refused("message can't be deleted")),
    Handled({"getChat"}, refused("USERNAME_INVALID, CHANNEL_PUBLIC_GROUP_NA, USER_ID_INVALID")),
    Handled(
        {"getChatMember"},
        refused(
            "PARTICIPANT_ID_INVALID, USER_NOT_PARTICIPANT, user not found, member not found",
            "member list is inaccessible",
        ),
    ),
    Handled(
        {"answerCallbackQuery", "answerPreCheckoutQuery"},
        refused("query is too old and response timeout expired or query ID is invalid"),
    ),
    Handled(
        {"getFile"},
        refused("file is too big, wrong file_id or the file is temporarily unavailable"),
    ),
    Handled(MENUS, refused("PEER_ID_INVALID, USER_ID_INVALID")),
    Handled({"refundStarPayment"}, refused("CHARGE_NOT_FOUND, BALANCE_TOO_LOW, USER_ID_INVALID")),
    Handled(
        {"setWebhook"},
        refused(
            "bad webhook: An HTTPS URL must be provided for webhook",
            "bad webhook: Failed to resolve host: Name or service not known",
        ),
    ),
    Handled(
        {"getUpdates"},
        [
            Error(409, "Conflict: terminated by other getUpdates request"),
            Error(409, "Conflict: can't use getUpdates method while webhook is active"),
        ],
    ),
]
