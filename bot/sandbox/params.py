"""The parameters of each method, with Telegram's size limits."""

import re
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from bot.sandbox.entities import Entity, require_within
from bot.sandbox.links import require_link
from bot.sandbox.members import held
from bot.sandbox.wire import Json, bad_request

# Telegram has published these limits.
MAX_TEXT_CHARACTERS = 4096
MAX_TEXT_BYTES = 32768
MAX_CAPTION_CHARACTERS = 1024
MAX_CALLBACK_BYTES = 64
MAX_PAYLOAD_BYTES = 128
MAX_COPIED_CHARACTERS = 256
MAX_ANSWER_CHARACTERS = 200
MAX_COMMAND_DESCRIPTION_CHARACTERS = 256
# For these it has published only the error. The figures are what the authors of bots have measured.
MAX_ENTITIES = 100
MAX_ENTITY_BYTES = 9500
MAX_BUTTONS = 100
MAX_KEYBOARD_BYTES = 10_000

T = TypeVar("T")


def parse(params: Json, shape: type[T]) -> T:
    if "parse_mode" in params:
        raise bad_request("the sandbox takes entities, not parse_mode")
    try:
        return msgspec.convert(params, shape, strict=False)
    except msgspec.ValidationError as error:
        raise bad_request(str(error)) from None


class CopyText(Struct):
    text: str

    def __post_init__(self) -> None:
        if not 1 <= len(self.text) <= MAX_COPIED_CHARACTERS:
            raise bad_request("BUTTON_COPY_TEXT_INVALID")


class Button(Struct, omit_defaults=True):
    text: Annotated[str, Meta(min_length=1)]
    callback_data: str | None = None
    url: str | None = None
    copy_text: CopyText | None = None
    pay: bool | None = None
    style: Literal["primary", "success", "danger"] | None = None

    def __post_init__(self) -> None:
        actions = (self.callback_data, self.url, self.copy_text, self.pay)
        if sum(action is not None for action in actions) != 1:
            raise bad_request("can't parse inline keyboard button: it needs exactly one action")
        data = self.callback_data
        if data is not None and not 1 <= len(data.encode()) <= MAX_CALLBACK_BYTES:
            raise bad_request("BUTTON_DATA_INVALID")
        if self.url is not None:
            require_link(self.url, "inline keyboard button")


class RequestChat(Struct, omit_defaults=True):
    request_id: Annotated[int, Meta(ge=-(2**31), lt=2**31)]
    chat_is_channel: bool
    chat_is_forum: bool | None = None
    chat_has_username: bool | None = None
    chat_is_created: bool = False
    user_administrator_rights: dict[str, bool] | None = None
    bot_administrator_rights: dict[str, bool] | None = None
    bot_is_member: bool = False
    request_title: bool = False
    request_username: bool = False

    def __post_init__(self) -> None:
        of_user = held(self.user_administrator_rights, self.chat_is_channel)
        if self.user_administrator_rights is not None and not of_user:
            raise bad_request("ADMIN_RIGHTS_EMPTY")
        if not held(self.bot_administrator_rights, self.chat_is_channel) <= of_user:
            raise bad_request("USER_RIGHTS_MISSING")


class ReplyButton(Struct, omit_defaults=True):
    text: Annotated[str, Meta(min_length=1)]
    request_contact: bool = False
    request_chat: RequestChat | None = None


class Keyboard(Struct, omit_defaults=True):
    """Buttons under the message, or a change to those that stand in for the person's keyboard."""

    inline_keyboard: list[list[Button]] = []
    force_reply: bool = False
    keyboard: list[list[ReplyButton]] = []
    one_time_keyboard: bool = False
    remove_keyboard: bool = False

    def __post_init__(self) -> None:
        size = len(msgspec.json.encode(self))
        if len(self.buttons) > MAX_BUTTONS or size > MAX_KEYBOARD_BYTES:
            # These are the Bot API server's words for REPLY_MARKUP_TOO_LONG.
            raise bad_request("reply markup is too long")
        if len({each.request_id for each in self.chat_requests}) < len(self.chat_requests):
            raise bad_request("BUTTON_ID_INVALID")

    @property
    def chat_requests(self) -> list[RequestChat]:
        return [key.request_chat for row in self.keyboard for key in row if key.request_chat]

    @property
    def buttons(self) -> list[Button]:
        return [button for row in self.inline_keyboard for button in row]

    @property
    def is_inline(self) -> bool:
        is_other = self.keyboard or self.remove_keyboard or (self.force_reply and not self.buttons)
        return not is_other

    def refuse_pay_button(self) -> None:
        if any(button.pay for button in self.buttons):
            raise bad_request("BUTTON_TYPE_INVALID")


class ReplyParameters(Struct):
    message_id: int
    allow_sending_without_reply: bool = False


class LinkPreview(Struct, omit_defaults=True, forbid_unknown_fields=True):
    is_disabled: bool = False
    url: str = ""
    prefer_small_media: bool = False
    prefer_large_media: bool = False
    show_above_text: bool = False


def _check_entities(text: str, entities: list[Entity]) -> None:
    # Each entity is sent as three numbers of four bytes, and a link also as its address.
    size = sum(12 + len((entity.url or "").encode()) for entity in entities)
    if len(entities) > MAX_ENTITIES or size > MAX_ENTITY_BYTES:
        raise bad_request("ENTITIES_TOO_LONG")
    require_within(text, entities)


class ToChat(Struct, kw_only=True):
    chat_id: int | str


class Outgoing(ToChat, kw_only=True):
    reply_markup: Keyboard | None = None
    reply_parameters: ReplyParameters | None = None
    allow_paid_broadcast: bool = False
    message_thread_id: int | None = None
    direct_messages_topic_id: int | None = None


class SendMessage(Outgoing, kw_only=True):
    text: str = ""
    entities: list[Entity] = []
    link_preview_options: LinkPreview | None = None

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise bad_request("message text is empty")
        if len(self.text.encode()) > MAX_TEXT_BYTES:
            raise bad_request("text is too long")
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise bad_request("message is too long")
        if self.reply_markup:
            self.reply_markup.refuse_pay_button()
        _check_entities(self.text, self.entities)


class EditMessageText(SendMessage, kw_only=True):
    message_id: int


class ToMessage(ToChat, kw_only=True):
    message_id: int


class EditMessageReplyMarkup(ToMessage, kw_only=True):
    reply_markup: Keyboard | None = None

    def __post_init__(self) -> None:
        if self.reply_markup:
            self.reply_markup.refuse_pay_button()


def _check_caption(caption: str, entities: list[Entity]) -> None:
    if len(caption) > MAX_CAPTION_CHARACTERS:
        raise bad_request("message caption is too long")
    _check_entities(caption, entities)


class Captioned(Outgoing, kw_only=True):
    caption: str = ""
    caption_entities: list[Entity] = []

    def __post_init__(self) -> None:
        _check_caption(self.caption, self.caption_entities)
        if self.reply_markup:
            self.reply_markup.refuse_pay_button()


class SendPhoto(Captioned, kw_only=True):
    # A `file_id`, or an upload, which a conversion to `str` would lose.
    photo: Any = ""


class SendDocument(Captioned, kw_only=True):
    document: Any = ""


class EditMessageCaption(EditMessageReplyMarkup, kw_only=True):
    caption: str = ""
    caption_entities: list[Entity] = []

    def __post_init__(self) -> None:
        _check_caption(self.caption, self.caption_entities)
        super().__post_init__()


class InputPhoto(Struct):
    type: Literal["photo"]
    media: Any
    caption: str = ""
    caption_entities: list[Entity] = []

    def __post_init__(self) -> None:
        _check_caption(self.caption, self.caption_entities)


class EditMessageMedia(EditMessageReplyMarkup, kw_only=True):
    media: InputPhoto


class Price(Struct):
    label: str
    amount: Annotated[int, Meta(ge=1)]


class SendInvoice(Outgoing, kw_only=True):
    title: Annotated[str, Meta(min_length=1, max_length=32)]
    description: Annotated[str, Meta(min_length=1, max_length=255)]
    payload: str
    currency: Literal["XTR"]
    prices: Annotated[list[Price], Meta(min_length=1, max_length=1)]
    provider_token: Literal[""] = ""
    start_parameter: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{0,64}\Z")] = ""

    def __post_init__(self) -> None:
        if not 1 <= len(self.payload.encode()) <= MAX_PAYLOAD_BYTES:
            raise bad_request("INVOICE_PAYLOAD_INVALID")
        buttons = self.reply_markup.buttons if self.reply_markup else []
        if buttons and not buttons[0].pay:
            raise bad_request("REPLY_MARKUP_BUY_EMPTY")


class GetChatMember(ToChat, kw_only=True):
    user_id: int


class GetFile(Struct):
    file_id: str = ""


class AnswerCallbackQuery(Struct):
    callback_query_id: str
    text: str = ""
    url: str = ""

    def __post_init__(self) -> None:
        if len(self.text) > MAX_ANSWER_CHARACTERS:
            raise bad_request("MESSAGE_TOO_LONG")


class AnswerPreCheckoutQuery(Struct):
    pre_checkout_query_id: str
    ok: bool
    error_message: str = ""

    def __post_init__(self) -> None:
        if not self.ok and not self.error_message:
            raise bad_request('parameter "error_message" is required')


class RefundStarPayment(Struct):
    user_id: int
    telegram_payment_charge_id: str = ""


class GetStarTransactions(Struct):
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=100)] = 100


class Command(Struct):
    command: str
    description: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9_]{1,32}", self.command):
            raise bad_request("BOT_COMMAND_INVALID")
        if not 1 <= len(self.description) <= MAX_COMMAND_DESCRIPTION_CHARACTERS:
            raise bad_request("BOT_COMMAND_DESCRIPTION_INVALID")


class ForLanguage(Struct, kw_only=True):
    language_code: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([a-z]{2})?", self.language_code):
            raise bad_request("invalid language code specified")


class Scope(Struct, frozen=True):
    type: Literal[
        "default", "all_private_chats", "all_group_chats", "all_chat_administrators", "chat"
    ]
    chat_id: int | str | None = None


class ForMenu(ForLanguage, kw_only=True):
    scope: Scope = Scope("default")


class SetMyCommands(ForMenu):
    commands: Annotated[list[Command], Meta(max_length=100)]


class SetMyDescription(ForLanguage):
    description: Annotated[str, Meta(max_length=512)] = ""


class SetMyShortDescription(ForLanguage):
    short_description: Annotated[str, Meta(max_length=120)] = ""


class SetWebhook(Struct):
    url: str = ""
    secret_token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{0,256}\Z")] = ""
    max_connections: int = 40
    allowed_updates: list[str] | None = None
    drop_pending_updates: bool = False


class GetUpdates(Struct):
    offset: int = 0
    limit: int = 100
    timeout: int = 0
    allowed_updates: list[str] | None = None
