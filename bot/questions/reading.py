"""What a person's message says as the answer to one question."""

from bot.questions import texts as words
from bot.telegram.updates import Message
from bot.words.phrases import Phrase
from bot.words.voice import Voice
from pools.models.questions import MAX_ANSWER, AnswerType, Question
from pools.questions import formats
from pools.questions.answering import Given
from pools.questions.models import PHOTO

_WRONG = {
    AnswerType.TEXT: words.TEXT_ONLY,
    AnswerType.PHONE: words.NOT_A_PHONE,
    AnswerType.EMAIL: words.NOT_AN_EMAIL,
    AnswerType.NUMBER: words.NOT_A_NUMBER,
    AnswerType.PHOTO: words.NOT_A_PHOTO,
}


def answer_in(message: Message, question: Question, voice: Voice) -> Given | Phrase | None:
    """The answer, or the reason why the message is none. None means that they skip the question."""
    text = message.text.strip()
    if question.type == AnswerType.PHOTO and message.photo:
        return Given(PHOTO, max(message.photo, key=lambda size: size.width).file_id)
    if question.type == AnswerType.PHONE:
        if contact := message.contact:
            # A private chat has the id of its person. Some apps leave out the plus sign.
            is_own = contact.user_id == message.chat.id
            number = f"+{contact.phone_number.removeprefix('+')}"
            return Given(number) if is_own else words.NOT_THEIR_CONTACT
        if text in (voice.plain(words.SKIP_BUTTON), voice.plain(words.KEEP_BUTTON)):
            return None
        if text == voice.plain(words.REMOVE_BUTTON):
            return Given()
    if not (answer := formats.normalised(question, text, voice.language)):
        return words.CHOOSE if question.choices else _WRONG[question.type]
    return words.TOO_LONG if len(answer) > MAX_ANSWER else Given(answer)


def can_take(message: Message, question: Question, voice: Voice) -> bool:
    """A text that is only too long counts, so that its writer gets to hear of the limit."""
    answer = answer_in(message, question, voice)
    return not isinstance(answer, Phrase) or answer is words.TOO_LONG
