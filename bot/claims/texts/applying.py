"""Applications, and the decisions on them."""

from bot.words.phrases import Form, Phrase

APPLY_BUTTON = Phrase("applying.apply_button", "Apply", Form.BUTTON)
ON_THE_POST = Phrase("applying.on_the_post", "By application: the organiser chooses.", Form.LINE)
APPLIED = Phrase(
    "applying.applied",
    "You have applied for <b>{title}</b>. The organiser decides, and I will tell you the answer.",
)
IN_BRIEF = Phrase(
    "applying.in_brief", "You have applied. The rest is in our private chat.", Form.ANSWER
)
OUTDATED = Phrase(
    "applying.outdated", "That button is out of date. You have applied for {title}.", Form.POPUP
)
RETRACT_BUTTON = Phrase("applying.retract_button", "Withdraw my application", Form.BUTTON)
RETRACTED = Phrase("applying.retracted", "You have withdrawn your application for <b>{title}</b>.")
APPROVED = Phrase("applying.approved", "Your application is approved.", Form.LINE)
DECLINED = Phrase("applying.declined", "Sorry, your application for <b>{title}</b> was declined.")
STILL_DECLINED = Phrase(
    "applying.still_declined", "You cannot apply for <b>{title}</b> again.", Form.ANSWER
)
MAY_APPLY = Phrase("applying.may_apply", "You may apply for <b>{title}</b> again.")
UNDECIDED = Phrase(
    "applying.undecided",
    "The time for applications to <b>{title}</b> is over. Sorry, you did not get a slot.",
)
NOTE = Phrase("applying.note", "The organiser writes:\n{note}")
NO_MORE_SEATS = Phrase(
    "applying.no_more_seats", "For more seats in <b>{title}</b>, ask the organiser.", Form.ANSWER
)
