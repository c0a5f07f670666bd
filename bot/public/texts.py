"""A pool's public page, and what all public pages say when they cannot be shown."""

from functools import partial

from bot.words.phrases import Form, Phrase, general

_text = partial(Phrase, form=Form.PAGE)
# These are shown without a look at the database, which is where changed words are kept.
_error = partial(general, form=Form.PAGE, can_be_reworded=False)

OPEN_BOT = _text("page.open_bot", "Open in Telegram")
SCAN = _text("page.scan", "Or scan this code with your phone.")
DATES = _text("page.dates", "Coming dates")
OPTIONS = general("page.options", "To choose from", Form.PAGE)
NO_DATES = _text("page.no_dates", "No more dates are planned.")
OVER = _text("page.over", "This event is over.")
SUBSCRIBE = _text("page.subscribe", "Subscribe in your calendar")
DOWNLOAD = _text("page.download", "Download as a calendar file")

NOT_FOUND = _error("page.not_found", "There is no page at this address")
NOT_FOUND_ADVICE = _error(
    "page.not_found_advice", "Check the link, or ask the organiser for a new one."
)
TOO_MANY_REQUESTS = _error(
    "public.too_many_requests", "Too many requests came from your address. Try again in a minute."
)
