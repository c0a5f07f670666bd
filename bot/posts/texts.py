"""A pool as the public sees it: its post, and its place in /pools."""

from bot.words.phrases import Form, Phrase, general

POST = Phrase(
    "posts.post", "<b>{title}</b>\n\n{description}\n\n{price_line}\n{availability}\n{link}"
)
PERSONAL_ONLY = Phrase(
    "posts.personal_only", "Only for those who have been sent a personal link.", Form.LINE
)
LEFT = Phrase(
    "posts.left", "{count} of {capacity} left", Form.LINE, plural="{count} of {capacity} left"
)
NOT_OPEN = Phrase(
    "posts.not_open",
    "{count} to give out. Opens at {time}",
    Form.LINE,
    plural="{count} to give out. Opens at {time}",
)
NO_STOCK = Phrase("posts.no_stock", "Not open yet", Form.LINE)
FULL = Phrase("posts.full", "Full, with a waitlist", Form.LINE)
SOLD_OUT = Phrase("posts.sold_out", "Sold out", Form.LINE)
PAUSED = Phrase("posts.paused", "Paused", Form.LINE)
CLOSED = Phrase("posts.closed", "Closed", Form.LINE)
CALLED_OFF = Phrase("posts.called_off", "Called off", Form.LINE)

WAITLIST_BUTTON = Phrase("posts.waitlist_button", "Join the waitlist", Form.BUTTON)
COLLECT_BUTTON = Phrase("posts.collect_button", "Winners: collect here", Form.BUTTON)

LISTED = Phrase("posts.listed", "<b>{title}</b>\n{availability}", Form.ENTRY)
LISTED_WITH_PRICE = Phrase(
    "posts.listed_with_price", "<b>{title}</b> · {price} ⭐\n{availability}", Form.ENTRY
)
LISTED_BUTTON = Phrase("posts.listed_button", "Claim: {title}", Form.BUTTON)
MORE_POOLS = general("posts.more_pools", "There are more. Ask the organiser for a link.", Form.LINE)
NO_POOLS = general("posts.no_pools", "Nothing is on at the moment.")
