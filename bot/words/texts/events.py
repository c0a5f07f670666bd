"""An event: its time and place, its reminders, and changes of plan."""

from bot.words.phrases import Form, Phrase

TOO_LATE = Phrase(
    "events.too_late", "It is too late to cancel your slot in <b>{title}</b>.", Form.ANSWER
)
