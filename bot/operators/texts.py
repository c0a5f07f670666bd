"""What the bot says to an operator whose account is linked."""

from bot.words.phrases import Form, Phrase, general

LINKED = general("operators.linked", "This account is now linked to the login <b>{name}</b>.")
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
ONLY_WAY_IN = general(
    "operators.only_way_in",
    "Your login has no password, so this account is your only way in. Send /login, and set a "
    "password under Users first.",
)
REFUSED = general("operators.refused", "Nothing was changed. {reason}")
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
START_WITH_NEW = general("operators.start_with_new", "Send /new to begin.", Form.LINE)

MENU_NEW = general("operators.menu_new", "Make a giveaway, a drop or an event", Form.MENU)
MENU_MANAGE = general("operators.menu_manage", "Look after what is on", Form.MENU)
MENU_NOTICES = general("operators.menu_notices", "Choose what I tell you of", Form.MENU)
MENU_LOGIN = general("operators.menu_login", "Open the admin", Form.MENU)
MENU_UNLINK = general("operators.menu_unlink", "Unlink this account", Form.MENU)

LOGIN = general(
    "operators.login", "This link opens the admin once, within {duration}. Show it to nobody."
)
NO_ADDRESS = general(
    "operators.no_address",
    "Until PUBLIC_URL is set, it works only on the machine that Dibs runs on.",
)
LOGIN_NOT_ALLOWED = general(
    "operators.login_not_allowed",
    "Log in to the admin with your password, and allow /login there, under Telegram.",
)

NO_BUTTON = general("operators.no_button", "No, go back", Form.BUTTON)
YES_BUTTON = general("operators.yes_button", "Yes", Form.BUTTON)
NEXT_BUTTON = general("operators.next_button", "Show the next", Form.BUTTON)

DRAW_BUTTON = general("operators.draw_button", "Draw now", Form.BUTTON)
ASK_DRAW = Phrase(
    "operators.ask_draw",
    "Close <b>{title}</b> and draw it now? Nobody can enter after that, and it cannot be undone."
    "\n\nEntries: {count}",
)
YES_DRAW_BUTTON = general("operators.yes_draw_button", "Yes, draw now", Form.BUTTON)

CAPACITY_BUTTON = general("operators.capacity_button", "Change the number", Form.BUTTON)
ASK_CAPACITY = Phrase(
    "operators.ask_capacity",
    "<b>{title}</b>\nTaken: {count} of {capacity}\n\nHow many should there be in all? Send a "
    "number, no lower than those that are taken.",
)
CONFIRM_CAPACITY = Phrase(
    "operators.confirm_capacity",
    "Change <b>{title}</b> from {capacity} to {count}? New slots go at once to those who wait.",
)
CAPACITY_OVERTAKEN = general(
    "operators.capacity_overtaken",
    "The number has been changed since I asked, so I changed nothing.",
    Form.LINE,
)

APPLICANTS_BUTTON = general("operators.applicants_button", "Applications: {count}", Form.BUTTON)
APPLICANT = Phrase(
    "operators.applicant", "<b>{title}</b>\nOpen applications: {count}\n\n<b>{name}</b>"
)
NO_APPLICANTS = general("operators.no_applicants", "No application is open.", Form.LINE)
APPROVE_BUTTON = general("operators.approve_button", "Approve", Form.BUTTON)
DECLINE_BUTTON = general("operators.decline_button", "Decline", Form.BUTTON)
ASK_APPROVE = general(
    "operators.ask_approve", "Approve <b>{name}</b>? A code that is sent cannot be taken back."
)
ASK_DECLINE = general(
    "operators.ask_decline", "Decline <b>{name}</b>? They are told, and cannot apply again."
)
APPROVED = general("operators.approved", "Approved.", Form.LINE)
APPROVED_TO_WAIT = general(
    "operators.approved_to_wait", "Approved, but on the waitlist for lack of room.", Form.LINE
)
DECLINED = general("operators.declined", "Declined.", Form.LINE)

PAYERS_BUTTON = general("operators.payers_button", "Yet to pay: {count}", Form.BUTTON)
PAYER = Phrase(
    "operators.payer",
    "<b>{title}</b>\nYet to pay: {count}\n\n<b>{name}</b>\n{amount}\n{reference}\n\n"
    "To find someone by their reference, send /paid and the reference.",
)
NO_PAYERS = general("operators.no_payers", "Nobody has yet to pay.", Form.LINE)
NO_SUCH_REFERENCE = general(
    "operators.no_such_reference",
    "I know no such reference. Send /paid and the reference of the transfer, which begins with RF.",
)
PAID_BUTTON = general("operators.paid_button", "Mark paid", Form.BUTTON)
ASK_PAID = Phrase(
    "operators.ask_paid",
    "Do you have {amount} from <b>{name}</b> for <b>{title}</b>, with the reference {reference}? "
    "Marking it as paid cannot be undone.",
)
PAID = general("operators.paid", "Marked as paid. The slot is theirs.", Form.LINE)
PAID_TOO_LATE = general(
    "operators.paid_too_late",
    "No slot goes with this payment. The admin lists it under Receipts.",
    Form.LINE,
)

TELL_BUTTON = general("operators.tell_button", "Write to those with a slot", Form.BUTTON)
TELL_WINNERS_BUTTON = general("operators.tell_winners_button", "Write to the winners", Form.BUTTON)
ASK_TEXT = Phrase(
    "operators.ask_text",
    "Write your message to those who have a slot or a prize in <b>{title}</b>. I will ask again "
    "before I send it.",
)
TEXT_ONLY = general(
    "operators.text_only", "From here I can send only text. The admin can add a photo.", Form.LINE
)
CONFIRM_TEXT = Phrase(
    "operators.confirm_text",
    "Send the message above for <b>{title}</b>? It cannot be taken back.\n\nRecipients: {count}",
)
SKIPPED = general("operators.skipped", "Left out, because they sent /stop: {count}", Form.LINE)
SEND_BUTTON = general("operators.send_button", "Send it", Form.BUTTON)
TELLING = general("operators.telling", "Your message is on its way.", Form.LINE)
TOLD_ALREADY = general(
    "operators.told_already", "That message has been dealt with already.", Form.ANSWER
)
TOO_LATE_TO_TELL = general(
    "operators.too_late_to_tell",
    "That was over an hour ago, so I sent nothing. Write the message again.",
    Form.ANSWER,
)

WHICH_NOTICES = general(
    "operators.which_notices",
    "What should I tell you of? Tap to switch each on or off. "
    "When much happens at once, I send one summary.",
)
TOPIC_APPLICATION = general("operators.topic_application", "Applications", Form.BUTTON)
TOPIC_BOOKING = general("operators.topic_booking", "Bookings", Form.BUTTON)
TOPIC_SOLD_OUT = general("operators.topic_sold_out", "Sold out", Form.BUTTON)
TOPIC_RESULT = general("operators.topic_result", "Results of draws", Form.BUTTON)
TOPIC_MESSAGE = general("operators.topic_message", "Messages from people", Form.BUTTON)
NEW_APPLICATIONS = general("operators.new_applications", "New applications: {count}", Form.LINE)
NEW_BOOKINGS = general("operators.new_bookings", "New bookings: {count}", Form.LINE)
NOW_FULL = general("operators.now_full", "No slot is left.", Form.LINE)
DRAWN = general("operators.drawn", "It is drawn. Winners: {count}. Entries: {total}.", Form.LINE)
