"""What the bot says to an operator whose account is linked."""

from bot.words.phrases import Form, Phrase, general

LINKED = general(
    "operators.linked",
    "This account is now linked to the login <b>{name}</b>.\n\n"
    "/manage – a pool's counts and guest list, and pausing it\n"
    "/unlink – end this link",
)
BAD_INVITATION = general(
    "operators.bad_invitation",
    "This link is used up or has run out. Make a new one in the admin, and open it in our "
    "private chat.",
    Form.ANSWER,
)
LINK_ENDED = general(
    "operators.link_ended",
    "Your password has changed, which ended the link. Link this account again in the admin.",
    Form.ANSWER,
)
UNLINKED = general("operators.unlinked", "This account is no longer linked to a login.")
NOT_ALLOWED = general("operators.not_allowed", "Your login may not do that.", Form.ANSWER)
WHICH_POOL = general(
    "operators.which_pool", "Which pool? For another, add its short name: /manage NAME"
)
COUNTS = Phrase(
    "operators.counts",
    "<b>{title}</b>\n{availability}\n\nTaken: {count} of {capacity}\n"
    "People with a slot: {granted}\nYet to accept or pay: {pending}\nWaiting: {waiting}",
)
PRIZES = Phrase(
    "operators.prizes", "<b>{title}</b>\n{availability}\n\nPrizes won: {count} of {capacity}"
)
LET_IN = Phrase("operators.let_in", "Let in at the door: {count}", Form.LINE)
STOCK_IN_DOUBT = Phrase(
    "operators.stock_in_doubt",
    "Its unused codes may have been given out since the backup. Check them, and resume it in the "
    "admin.",
    Form.ANSWER,
)
MAY_BE_DRAWN = Phrase(
    "operators.may_be_drawn",
    "It was restored from a backup, and may have been drawn since. Resuming it could give its "
    "prizes twice, so confirm that in the admin.",
    Form.ANSWER,
)
OVERTAKEN = Phrase(
    "operators.overtaken",
    "It has been paused or resumed since this message, so I changed nothing.",
    Form.POPUP,
)

REFRESH_BUTTON = Phrase("operators.refresh_button", "Count again", Form.BUTTON)
GUESTS_BUTTON = Phrase("operators.guests_button", "Guest list", Form.BUTTON)
WINNERS_BUTTON = Phrase("operators.winners_button", "Winners", Form.BUTTON)
PAUSE_BUTTON = Phrase("operators.pause_button", "Pause", Form.BUTTON)
RESUME_BUTTON = Phrase("operators.resume_button", "Resume", Form.BUTTON)
WHICH_DATE = Phrase("operators.which_date", "Which date of <b>{title}</b>?")
WHICH_OPTION = Phrase(
    "operators.which_option", "<b>{title}</b>\nTaken: {count} of {capacity}\n\nWhich option?"
)

STEP_LINK = general("operators.step_link", "Link your Telegram account", Form.LINE)
STEP_CHANNEL = general("operators.step_channel", "Add the bot to your channel", Form.LINE)
STEP_POOL = general(
    "operators.step_pool", "Make and post a giveaway, a drop or an event", Form.LINE
)
