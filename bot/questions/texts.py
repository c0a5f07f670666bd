"""A pool's questions, and what is said of the answers."""

from bot.words.phrases import Form, Phrase

ASK = Phrase(
    "questions.ask",
    "<b>{title}</b> · question {number} of {total}\n\n{question}\n\n"
    "Reply to this message with your answer.",
)
ASK_TO_CHOOSE = Phrase(
    "questions.ask_to_choose", "<b>{title}</b> · question {number} of {total}\n\n{question}"
)
SAVED = Phrase("questions.saved", "Saved your answer to question {number}: {given}", Form.ENTRY)
SUMMARY = Phrase(
    "questions.summary",
    "Your answers for <b>{title}</b>:\n\n{answer_list}\n\n"
    "To change one, press its question. You can get back here with /mine.",
)
WHICH = Phrase(
    "questions.which",
    "I have not saved this yet. If it is an answer, press the question that it belongs to.",
    is_about_a_pool=False,
)
CHANGED = Phrase(
    "questions.changed", "The organiser has changed or removed that question.", Form.ANSWER
)
NO_SLOT = Phrase(
    "questions.no_slot", "You no longer have that slot in <b>{title}</b>.", Form.ANSWER
)
CHOOSE = Phrase("questions.choose", "Please answer with one of the buttons.", Form.ANSWER)
TEXT_ONLY = Phrase("questions.text_only", "I can take only text as an answer.", Form.ANSWER)
TOO_LONG = Phrase(
    "questions.too_long",
    "That is too long to save. The limit in characters is {total}.",
    Form.ANSWER,
)
NOTED = Phrase("questions.noted", "Noted.", Form.POPUP)
OVERTAKEN = Phrase(
    "questions.overtaken", "You have answered again since, and that answer stands.", Form.POPUP
)

ANSWERS_BUTTON = Phrase("questions.answers_button", "Your answers", Form.BUTTON)
SKIP_BUTTON = Phrase("questions.skip_button", "Skip", Form.BUTTON)
KEEP_BUTTON = Phrase("questions.keep_button", "Keep my answer", Form.BUTTON)
REMOVE_BUTTON = Phrase("questions.remove_button", "Remove my answer", Form.BUTTON)
