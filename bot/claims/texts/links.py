"""Why a personal link, or the lack of one, lets nobody in."""

from bot.words.phrases import Form, Phrase, general

NEEDED = Phrase(
    "links.needed", "<b>{title}</b> needs a personal link from the organiser.", Form.ANSWER
)
USED = Phrase(
    "links.used",
    "This personal link to <b>{title}</b> has been used by someone else. Ask the organiser for "
    "your own.",
    Form.ANSWER,
)
EXPIRED = Phrase(
    "links.expired",
    "Your personal link to <b>{title}</b> has expired. Ask the organiser for a new one.",
    Form.ANSWER,
)
UNKNOWN = general(
    "links.unknown",
    "This personal link is not valid. Ask the organiser for a new one.",
    Form.ANSWER,
)
