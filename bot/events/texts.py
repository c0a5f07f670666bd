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
CALENDAR = Phrase(
    "events.calendar", "Open this file to add <b>{title}</b> to your calendar.", Form.ANSWER
)
CALENDAR_COMING = Phrase("events.calendar_coming", "The calendar file is on its way.", Form.POPUP)

CALENDAR_BUTTON = Phrase("events.calendar_button", "Add to calendar", Form.BUTTON)
GIVE_UP_BUTTON = Phrase("events.give_up_button", "I can't come", Form.BUTTON)
SEAT_BUTTON = Phrase("events.seat_button", "Signed up? See your slot", Form.BUTTON)

ON_DAY = Phrase("events.on_day", "Day: {time}", Form.LINE)
FIRST_DAY = Phrase("events.first_day", "First day: {time}", Form.LINE)
LAST_DAY = Phrase("events.last_day", "Last day: {time}", Form.LINE)
PLANNED_FOR = Phrase("events.planned_for", "It was planned for {time}.", Form.LINE)
MAY_CANCEL = Phrase(
    "events.may_cancel",
    "Since the day has changed, you can cancel and get a refund, until it starts.",
    Form.LINE,
)
REMOVE_BUTTON = Phrase("events.remove_button", "Remove from calendar", Form.BUTTON)
REMOVE = Phrase(
    "events.remove", "Open this file to mark <b>{title}</b> as cancelled in your calendar."
)

OTHER_DATES = Phrase("events.other_dates", "These dates are open:", Form.LINE)
NEXT_OPENS = Phrase("events.next_opens", "Sign-up for a later date opens on {time}.", Form.LINE)
NO_MORE_DATES = Phrase("events.no_more_dates", "No more dates are planned.", Form.LINE)
SERIES_ENDED = Phrase(
    "events.series_ended", "<b>{title}</b> has ended. No more dates are planned.", Form.ANSWER
)
WHICH_TO_CANCEL = Phrase(
    "events.which_to_cancel",
    "Which date of <b>{title}</b> do you want to cancel?",
)
