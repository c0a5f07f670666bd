"""Taking an answer, once it is known which question it is for."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.claims.texts import refusals
from bot.outbox.queue import enqueue
from bot.questions import cards, keyboards, order
from bot.questions import texts as words
from bot.questions.prompts import ask, what_comes_next
from bot.questions.reading import answer_in
from bot.telegram.updates import Message
from bot.turns import Response, Turn, quietly
from bot.words.phrases import Phrase
from pools.admission import refusal_to_change_again
from pools.books import Books, open_books
from pools.models import Claim
from pools.models.questions import MAX_ANSWER, AnswerType, Question
from pools.questions import answering
from pools.questions.answering import Given


@contextmanager
def locked(claim: Claim) -> Iterator[tuple[Books, Claim]]:
    """The claim is judged and answered in the same books, so its hold cannot lapse in between."""
    with open_books(claim.pool_id, "holder") as books:
        yield books, books.claims.get(pk=claim.pk)


def question_tagged(claim: Claim, tag: str) -> Question | None:
    return next((each for each in answering.asked_of(claim) if each.tag == tag), None)


def has_ended(turn: Turn, claim: Claim) -> Response:
    turn.pool = claim.pool
    # An applicant, or someone whose hold has lapsed, never had the slot.
    phrase = words.NO_SLOT if claim.collected_at else words.TOO_LATE
    return turn.say(f"{claim.pool.slug}: answer without a slot", phrase)


def take_message(
    turn: Turn, books: Books, claim: Claim, question: Question, message: Message, prompt_id: int = 0
) -> Response:
    answer = answer_in(message, question, turn.voice.about(claim.pool))
    if isinstance(answer, Phrase):
        return _ask_again(turn, claim, question, answer)
    return take(turn, books, claim, question, answer, prompt_id)


def take(
    turn: Turn,
    books: Books,
    claim: Claim,
    question: Question,
    answer: Given | None,
    prompt_id: int = 0,
) -> Response:
    """An answer of None skips the question, and keeps any answer that they have given."""
    request, mark, slug = turn.request, order.mark_of(claim, question.tag), claim.pool.slug
    if order.is_overtaken(mark, request, prompt_id):
        outcome = f"{slug}: not newer than their last answer"
        is_news = request.is_press and request.press_id not in mark.presses
        order.pass_over(mark, request, prompt_id)
        if is_news:
            return turn.note(outcome, words.OVERTAKEN)
        return Response(outcome, answer=quietly(turn), ignored=True)

    stored = claim.answers.filter(question=question.text).first()
    text = answer.text if answer else stored and stored.text
    # The button may be from before the question became required.
    if question.required and not text:
        return _ask_again(turn, claim, question, words.REQUIRED)

    if stored and stored.text and refusal_to_change_again(claim.pool, claim.holder, books.now):
        turn.pool = claim.pool
        return turn.say(f"{slug}: too_often", refusals.TOO_OFTEN)

    is_first = order.move_on(mark, request, prompt_id, is_skip=answer is None)
    above = [cards.saved(claim, question, answer)] if answer and answer.text else []
    if question.type == AnswerType.PHONE:
        note = above.pop() if above else turn.voice.about(claim.pool).line(words.NOTED)
        enqueue([keyboards.removal(claim, request.user.id, note)])
    before = claim.standing
    changes = {} if stored and not answer else {question.text: answer or Given()}
    changed = answering.store(books, claim, changes)

    outcome = f"{slug}: {'answered' if answer and answer.text else 'no answer'}"
    response = turn.note(outcome, words.NOTED) if request.is_press else Response(outcome)
    # A hold that has moved on gets its card or its invoice, and a grant brings the next question.
    if (changed or is_first) and claim.standing == before:
        response.replies = [what_comes_next(claim, request.user.id, above)]
    return response


def _ask_again(turn: Turn, claim: Claim, question: Question, why: Phrase) -> Response:
    above = [turn.voice.about(claim.pool).line(why, total=MAX_ANSWER)]
    again = ask(claim, question, turn.request.user.id, above)
    return Response(f"{claim.pool.slug}: not an answer", [again], quietly(turn))
