"""Passing words on between a person and an operator."""

from bot.words.phrases import Form, general

PASSED_ON = general(
    "conversations.passed_on", "The organiser has your message, and may answer here."
)
TOO_MANY = general(
    "conversations.too_many",
    "That is as many messages as I can take in a day, so this one and further ones do not reach "
    "the organiser. Please wait for an answer.",
)
CANNOT_PASS_ON = general("conversations.cannot_pass_on", "I can pass on only text and photos.")
FROM_ORGANISER = general("conversations.from_organiser", "<b>From the organiser</b>", Form.LINE)

THEIR_SLOTS = general("conversations.their_slots", "Has a slot or a prize in: {other}", Form.ENTRY)
HOW_TO_ANSWER = general(
    "conversations.how_to_answer", "<i>Reply to this message to answer.</i>", Form.LINE
)
CROWD = general(
    "conversations.crowd",
    "Many people are writing, so for now I pass no more on. The admin has them all, under "
    "Conversations.",
)
ANSWERED = general("conversations.answered", "Your answer is on its way.")
UNREACHABLE = general(
    "conversations.unreachable",
    "I cannot write to them: they have blocked me, or their data has been erased.",
)
NOT_A_REPLY = general(
    "conversations.not_a_reply",
    "I sent that to nobody. To answer someone, reply to the message that has their words.",
)
