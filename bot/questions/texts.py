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
ASK_FOR_PHONE = Phrase(
    "questions.ask_for_phone",
    "<b>{title}</b> · question {number} of {total}\n\n{question}\n\n"
    "Share your phone number, or type it with its country code.",
)
ASK_FOR_PHOTO = Phrase(
    "questions.ask_for_photo",
    "<b>{title}</b> · question {number} of {total}\n\n{question}\n\n"
    "Reply to this message with a photo.",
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
TOO_LATE = Phrase(
    "questions.too_late", "I can no longer take your answers for <b>{title}</b>.", Form.ANSWER
)
REQUIRED = Phrase("questions.required", "This question needs an answer.", Form.ANSWER)
NOT_A_PHONE = Phrase(
    "questions.not_a_phone",
    "I cannot read that as a phone number. Begin with + and the country code, as in "
    "+44 20 7946 0123.",
    Form.ANSWER,
)
NOT_THEIR_CONTACT = Phrase(
    "questions.not_their_contact", "That contact is not your own.", Form.ANSWER
)
NOT_AN_EMAIL = Phrase(
    "questions.not_an_email",
    "That is not an e-mail address. Send only the address, as in ann@example.com.",
    Form.ANSWER,
)
NOT_A_NUMBER = Phrase(
    "questions.not_a_number", "Please send only a number, in digits, as in 12.", Form.ANSWER
)
NOT_A_PHOTO = Phrase(
    "questions.not_a_photo", "Please send a photo, as a picture and not as a file.", Form.ANSWER
)
PHONE_NOT_NEEDED = Phrase(
    "questions.phone_not_needed",
    "I am no longer waiting for your phone number for <b>{title}</b>.",
    Form.ANSWER,
)
A_PHOTO = Phrase("questions.a_photo", "a photo", Form.BUTTON)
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
ANSWER_NOW_BUTTON = Phrase("questions.answer_now_button", "Answer now", Form.BUTTON)
SHARE_PHONE_BUTTON = Phrase("questions.share_phone_button", "Share my phone number", Form.BUTTON)
AS_BEFORE_BUTTON = Phrase("questions.as_before_button", "As last time: {given}", Form.BUTTON)
