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
BANNED = Phrase("refusals.banned", "The organiser has barred you from taking part.", Form.ANSWER)
HAD_CODE = Phrase(
    "refusals.had_code",
    "You have already had a code from <b>{title}</b>. It is one a person.",
    Form.ANSWER,
)
NOT_MEMBER_UNNAMED = Phrase(
    "refusals.not_member_unnamed",
    "Join the organiser's chat first, then try again. <b>{title}</b> is for its members. "
    "If you have asked to join, wait until you are let in.",
    Form.ANSWER,
)
UNCHECKED = Phrase(
    "refusals.unchecked",
    "I could not check your membership just now. Please try again.",
    Form.ANSWER,
)
CODE_SEEN = Phrase(
    "refusals.code_seen",
    "You have been given the code, so this cannot be cancelled.",
    Form.ANSWER,
)
PAID = Phrase(
    "refusals.paid",
    "This slot is paid for and cannot be cancelled here. See /paysupport.",
    Form.ANSWER,
)
NO_CLAIM = Phrase("refusals.no_claim", "You have nothing to cancel in <b>{title}</b>.", Form.ANSWER)
NO_POOL = general(
    "refusals.no_pool", "There is no pool by that name. See /pools for what is on.", Form.ANSWER
)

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
NEEDED = Phrase(
    "refusals.needed",
    "You cannot give up <b>{title}</b>: another slot needs it, which is paid for and cannot be "
    "cancelled.",
    Form.ANSWER,
)
TOO_OFTEN = Phrase(
    "refusals.too_often",
    "You have changed your mind about <b>{title}</b> very often today. Try again tomorrow.",
    Form.ANSWER,
)
