"""The pass for the door."""

from bot.words.phrases import Form, Phrase, general

PASS = Phrase(
    "door.pass",
    "Your pass for <b>{title}</b>:\n{door_pass}\n\n"
    "Show it at the door. It works once, for everyone in your party, so do not share it.",
    Form.CAPTION,
)
DAILY_PASS = Phrase(
    "door.daily_pass",
    "Your pass for <b>{title}</b>:\n{door_pass}\n\n"
    "Show it at the door. It works once a day, for everyone in your party, so do not share it.",
    Form.CAPTION,
)
DAILY_PASS_LINE = Phrase(
    "door.daily_pass_line", "Your pass for the door, good once a day: {door_pass}", Form.LINE
)
PASS_LINE = Phrase("door.pass_line", "Your pass for the door:\n{door_pass}", Form.LINE)
PASS_BUTTON = Phrase("door.pass_button", "Show my QR pass", Form.BUTTON)
PASS_COMING = Phrase("door.pass_coming", "Your pass is on its way.", Form.POPUP)
NO_PASS = Phrase(
    "door.no_pass", "You have no slot in <b>{title}</b>, and so no pass. See /mine.", Form.ANSWER
)
NO_PASSES = general("door.no_passes", "You have no pass for a coming event. See /mine.")
