"""Taking an answer, once it is known which question it is for."""

from collections.abc import Sequence

from bot.questions import cards, order
from bot.questions import texts as words
from bot.questions.prompts import ask, what_comes_next
from bot.turns import Response, Turn, quietly
from bot.words.values import Html
from pools.books import open_books
from pools.models import Claim
from pools.models.questions import MAX_ANSWER, Question
from pools.questions.answering import set_answers


def locked(claim: Claim) -> Claim:
    """Its pool stays locked until the commit, so its state and its questions hold till then."""
    with open_books(claim.pool_id, "holder") as books:
        return books.claims.get(pk=claim.pk)


def question_tagged(claim: Claim, tag: str) -> Question | None:
    return next((question for question in claim.pool.asks if question.tag == tag), None)


def can_take(question: Question, text: str) -> bool:
    return bool(question.choice_named(text) if question.choices else text)


def no_slot(turn: Turn, claim: Claim) -> Response:
    turn.pool = claim.pool
    return turn.say(f"{claim.pool.slug}: answer without a slot", words.NO_SLOT)


def take_text(
    turn: Turn, claim: Claim, question: Question, text: str, prompt_id: int = 0
) -> Response:
    """What cannot be an answer gets the reason, and the question again."""
    voice = turn.voice.about(claim.pool)
    if not can_take(question, text):
        why = voice.line(words.CHOOSE if question.choices else words.TEXT_ONLY)
    elif len(answer := question.choice_named(text) or text) > MAX_ANSWER:
        why = voice.line(words.TOO_LONG, total=MAX_ANSWER)
    else:
        return take(turn, claim, question, answer, prompt_id)
    again = ask(claim, question, turn.request.user.id, [why])
    return Response(f"{claim.pool.slug}: not an answer", [again], quietly(turn))


def take(
    turn: Turn, claim: Claim, question: Question, answer: str | None, prompt_id: int = 0
) -> Response:
    """None skips: an answer that they have given stays."""
    request, mark, slug = turn.request, order.mark_of(claim, question.tag), claim.pool.slug
    if order.is_overtaken(mark, request, prompt_id):
        outcome = f"{slug}: not newer than their last answer"
        is_news = request.is_press and request.press_id not in mark.presses
        order.pass_over(mark, request, prompt_id)
        if is_news:
            return turn.note(outcome, words.OVERTAKEN)
        return Response(outcome, answer=quietly(turn), ignored=True)
    is_first = order.move_on(mark, request, prompt_id, is_skip=answer is None)
    keeps = answer is None and claim.answers.filter(question=question.text).exists()
    changed = not keeps and set_answers(claim, {question.text: answer or ""}, "holder")
    outcome = f"{slug}: {'answered' if answer else 'no answer'}"
    response = turn.note(outcome, words.NOTED) if request.is_press else Response(outcome)
    if changed or is_first:
        above: Sequence[Html] = [cards.saved(claim, question, answer)] if answer else []
        response.replies = [what_comes_next(claim, request.user.id, above)]
    return response
