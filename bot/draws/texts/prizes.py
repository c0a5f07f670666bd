"""A giveaway's prize, to its winner."""

from bot.words.phrases import Form, Phrase

WON = Phrase(
    "prizes.won", "You won! Ticket {ticket} takes a prize in <b>{title}</b>.", also=("name",)
)
WON_CODE = Phrase(
    "prizes.won_code",
    "You won! Ticket {ticket} takes a prize in <b>{title}</b>.\n\nYour code: {code}",
    also=("name",),
)
MOVED_UP = Phrase(
    "prizes.moved_up",
    "You won after all! A prize in <b>{title}</b> was passed on to your ticket {ticket}.",
    also=("name",),
)
MOVED_UP_CODE = Phrase(
    "prizes.moved_up_code",
    "You won after all! A prize in <b>{title}</b> was passed on to your ticket {ticket}.\n\n"
    "Your code: {code}",
    also=("name",),
)
YOURS = Phrase("prizes.yours", "A prize in <b>{title}</b> is yours.", also=("name", "ticket"))
YOURS_CODE = Phrase(
    "prizes.yours_code",
    "A prize in <b>{title}</b> is yours.\n\nYour code: {code}",
    also=("name", "ticket"),
)
# Other words for the next texts could trick a winner into losing the prize, so most are fixed.
ANSWER_FIRST = Phrase(
    "prizes.answer_first",
    "To collect it, answer the organiser's questions.",
    Form.LINE,
    can_be_reworded=False,
)
COLLECT_WITHIN = Phrase(
    "prizes.collect_within",
    "Collect it within {duration}, or you lose it.",
    Form.LINE,
    can_be_reworded=False,
)
COLLECT_BY = Phrase(
    "prizes.collect_by", "Collect it by {time}, or you lose it.", Form.LINE, can_be_reworded=False
)
DECLINED = Phrase("prizes.declined", "You declined the prize.", Form.ANSWER)
IN_BRIEF = Phrase("prizes.in_brief", "You won! See our private chat for your prize.", Form.ANSWER)
QUESTION = Phrase(
    "prizes.question",
    "Give up your prize in <b>{title}</b>? This cannot be undone.",
    can_be_reworded=False,
)

COLLECT_BUTTON = Phrase(
    "prizes.collect_button", "Collect my prize", Form.BUTTON, can_be_reworded=False
)
NAMED = Phrase("prizes.named", "Place {place}: <b>{prize}</b>", Form.LINE, can_be_reworded=False)
