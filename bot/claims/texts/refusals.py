"""Why a person got no slot, or could not give one up."""

from bot.words.phrases import Form, Phrase, general

SOLD_OUT = Phrase("refusals.sold_out", "Sold out: no slot is left in <b>{title}</b>.", Form.ANSWER)
NOT_OPEN = Phrase("refusals.not_open", "Not open yet. <b>{title}</b> opens at {time}.", Form.ANSWER)
NO_STOCK = Phrase(
    "refusals.no_stock", "<b>{title}</b> is not ready yet. Please try again later.", Form.ANSWER
)
CLOSED = Phrase("refusals.closed", "Too late: <b>{title}</b> is closed.", Form.ANSWER)
CALLED_OFF = Phrase("refusals.called_off", "<b>{title}</b> has been called off.", Form.ANSWER)
PAUSED = Phrase("refusals.paused", "<b>{title}</b> is paused. Please try again later.", Form.ANSWER)
BANNED = Phrase("refusals.banned", "The organiser has barred you from claiming slots.", Form.ANSWER)
HAD_CODE = Phrase(
    "refusals.had_code",
    "You have already had a code from <b>{title}</b>. It is one a person.",
    Form.ANSWER,
)
NOT_MEMBER = Phrase(
    "refusals.not_member",
    "Join {chat} first, then try again. <b>{title}</b> is for its members.",
    Form.ANSWER,
)
NOT_MEMBER_UNNAMED = Phrase(
    "refusals.not_member_unnamed",
    "Join the organiser's chat first, then try again. <b>{title}</b> is for its members.",
    Form.ANSWER,
)
JOIN_ALL = Phrase(
    "refusals.join_all",
    "To take part in <b>{title}</b>, join these first, then try again:\n\n{chat_list}",
)
JOIN_ALL_BRIEFLY = Phrase(
    "refusals.join_all_briefly", "Join {chats} first, then try again.", Form.POPUP, also=("title",)
)
UNNAMED_CHAT = Phrase("refusals.unnamed_chat", "the organiser's chat", Form.BUTTON)
UNCHECKED = Phrase(
    "refusals.unchecked",
    "I could not check your membership just now. Please try again.",
    Form.ANSWER,
)
CODE_SEEN = Phrase(
    "refusals.code_seen",
    "You have been given the code, so this slot cannot be cancelled.",
    Form.ANSWER,
)
PAID = Phrase(
    "refusals.paid",
    "This slot is paid for and cannot be cancelled here. See /paysupport.",
    Form.ANSWER,
)
KEPT = Phrase(
    "refusals.kept",
    "Telegram is slow to confirm your membership. Your request keeps its turn, and I will tell "
    "you how it ends.",
    Form.ANSWER,
)
KEPT_UNTOLD = Phrase(
    "refusals.kept_untold",
    "Telegram is slow to confirm your membership. Your request keeps its turn. Ask again in a "
    "minute to see how it ended.",
    Form.ANSWER,
)
NO_LONGER_KEPT = Phrase("refusals.no_longer_kept", "Your request is withdrawn.", Form.ANSWER)
NO_CLAIM = Phrase("refusals.no_claim", "You have nothing to cancel in <b>{title}</b>.", Form.ANSWER)
NO_POOL = general(
    "refusals.no_pool", "There is no pool by that name. See /pools for what is on.", Form.ANSWER
)

JOIN_BUTTON = Phrase("refusals.join_button", "Join", Form.BUTTON)
JOIN_NAMED_BUTTON = Phrase("refusals.join_named_button", "Join {chat}", Form.BUTTON)
AGAIN_BUTTON = Phrase("refusals.again_button", "Try again", Form.BUTTON)
CHECKED_IN = Phrase(
    "door.checked_in",
    "You have been let in at the door, so this can no longer change.",
    Form.ANSWER,
)
SEALED = Phrase(
    "tickets.sealed",
    "The entries for <b>{title}</b> are sealed, so your ticket cannot be withdrawn.",
    Form.ANSWER,
)
PRIVATE_ONLY = general("chat.private_only", "Ask me that in our private chat.", Form.ANSWER)
