"""An event: its time and place, its reminders, and changes of plan."""

from bot.words.phrases import Form, Phrase

TOO_LATE = Phrase(
    "events.too_late", "It is too late to cancel your slot in <b>{title}</b>.", Form.ANSWER
)

STARTS = Phrase("events.starts", "Starts: {time}", Form.LINE)
ENDS = Phrase("events.ends", "Ends: {time}", Form.LINE)
WHERE = Phrase("events.where", "Place: {venue}", Form.ENTRY)
CANCEL_BY = Phrase("events.cancel_by", "Cancel by: {time}", Form.LINE)

REMINDER = Phrase("events.reminder", "A reminder: you have a slot in <b>{title}</b>.")
CHANGED = Phrase("events.changed", "The time or place of <b>{title}</b> has changed. It is now:")
LINE_ENDED = Phrase(
    "events.line_ended",
    "The waitlist for <b>{title}</b> has ended. Sorry, no slot came free for you.",
)
CALENDAR = Phrase(
    "events.calendar", "Open this file to add <b>{title}</b> to your calendar.", Form.ANSWER
)
CALENDAR_COMING = Phrase("events.calendar_coming", "The calendar file is on its way.", Form.POPUP)

CALENDAR_BUTTON = Phrase("events.calendar_button", "Add to calendar", Form.BUTTON)
GIVE_UP_BUTTON = Phrase("events.give_up_button", "I can't come", Form.BUTTON)
SEAT_BUTTON = Phrase("events.seat_button", "Signed up? See your slot", Form.BUTTON)
