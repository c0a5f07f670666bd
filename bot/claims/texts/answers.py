"""A claim in one line, for the answer to a press and for groups. Never a code or a name."""

from bot.words.phrases import Form, Phrase, general

WON = Phrase("answers.won", "You got it! The slot is yours.", Form.ANSWER)
WON_CODE = Phrase("answers.won_code", "You got it! Your code is in our private chat.", Form.ANSWER)
ALREADY = Phrase("answers.already", "A slot is already yours.", Form.ANSWER)
HELD = Phrase(
    "answers.held",
    "A slot is held for you. Pay the invoice in our private chat to keep it.",
    Form.ANSWER,
)
OFFERED = Phrase(
    "answers.offered", "A slot is on offer to you. Accept it in our private chat.", Form.ANSWER
)
WAITING = Phrase(
    "answers.waiting", "It is full. You are number {place} on the waitlist.", Form.ANSWER
)
CANCELLED = Phrase("answers.cancelled", "Cancelled.", Form.ANSWER)
DECLINED = Phrase("answers.declined", "You declined the slot.", Form.ANSWER)
LEFT = Phrase("answers.left", "You left the waitlist.", Form.ANSWER)
KEPT = Phrase("answers.kept", "Nothing has changed.", Form.POPUP)
CONFIRM = Phrase("answers.confirm", "Please answer the question that I am sending you.", Form.POPUP)
INVOICE_COMING = Phrase("answers.invoice_coming", "The invoice is on its way.", Form.POPUP)
OPEN_BOT_BUTTON = Phrase("answers.open_bot_button", "Open the bot", Form.BUTTON)

OUTDATED = general(
    "answers.outdated", "That button is out of date. See /mine for what you have now.", Form.POPUP
)
OUTDATED_GRANTED = Phrase(
    "answers.outdated_granted",
    "That button is out of date. You have a slot in {title}.",
    Form.POPUP,
)
OUTDATED_HELD = Phrase(
    "answers.outdated_held",
    "That button is out of date. A slot in {title} is held for you: pay its invoice to keep it.",
    Form.POPUP,
)
OUTDATED_OFFERED = Phrase(
    "answers.outdated_offered",
    "That button is out of date. A slot in {title} is on offer to you.",
    Form.POPUP,
)
OUTDATED_WAITING = Phrase(
    "answers.outdated_waiting",
    "That button is out of date. You are number {place} on the waitlist for {title}.",
    Form.POPUP,
)
OUTDATED_LAPSED = Phrase(
    "answers.outdated_lapsed",
    "That button is out of date. Your time to take the slot in {title} ran out.",
    Form.POPUP,
)
OUTDATED_ENDED = Phrase(
    "answers.outdated_ended",
    "That button is out of date. You no longer have a slot or a place in line in {title}.",
    Form.POPUP,
)
