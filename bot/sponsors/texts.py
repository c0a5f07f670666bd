"""A sponsor's page of totals."""

from functools import partial

from bot.words.phrases import Form, Phrase

_text = partial(Phrase, form=Form.PAGE)

ABOUT = _text("sponsor.about", "Totals for {chat}")
ALL = _text("sponsor.all", "People taking part")
BROUGHT = _text("sponsor.brought", "Came by the post in this chat")
REFUSED = _text("sponsor.refused", "Were asked to join this chat")
JOINED = _text("sponsor.joined", "Joined it after being asked")
BY_DAY = _text("sponsor.by_day", "By day")
NOTE = _text(
    "sponsor.note",
    "People who joined before they first pressed the button are not counted as having joined. "
    "These totals do not show who has left the chat since.",
)
