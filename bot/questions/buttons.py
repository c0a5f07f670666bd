"""The buttons of a question and of the list of answers."""

from bot import buttondata
from bot.claims.buttons import stale_button
from bot.claims.tidying import tidy_pressed
from bot.models import Message
from bot.questions import cards
from bot.questions import texts as words
from bot.questions.cards import Deed
from bot.questions.prompts import ask, list_of_answers, what_comes_next
from bot.questions.taking import (
    has_ended,
    locked,
    question_tagged,
    take,
    take_message,
)
from bot.requests import Request
from bot.turns import Response, Route, Turn, quietly
from pools.books import Books
from pools.models import Claim, Holder, Pool
from pools.models.questions import Question, tag_of
from pools.questions.answering import Given, asked_of, earlier_answers
from pools.questions.holds import awaits_answers


def _press(turn: Turn) -> Response:
    request = turn.request
    pressed = _pressed(request)
    if not pressed or not turn.pool or not request.is_private:
        return stale_button(turn)
    with locked(turn.holder.claims.get(pk=pressed.claim_id)) as (books, claim):
        if not claim.is_live:
            return has_ended(turn, claim)
        if pressed.deed == Deed.LIST and asked_of(claim):
            return Response(f"{claim.pool.slug}: answers", [_listed(turn, claim)], quietly(turn))
        if question := question_tagged(claim, pressed.tag):
            # A press that may be from before their erasure must leave no trace.
            if pressed.deed == Deed.ASK or turn.holder.is_erased:
                return _ask(turn, claim, question)
            return _act(turn, books, claim, question, pressed.deed)
        response = turn.say(f"{claim.pool.slug}: outdated question", words.CHANGED)
        response.replies = [what_comes_next(claim, request.user.id)] if asked_of(claim) else []
        return response


def _act(turn: Turn, books: Books, claim: Claim, question: Question, deed: str) -> Response:
    if deed in (Deed.SKIP, Deed.REMOVE):
        return take(turn, books, claim, question, None if deed == Deed.SKIP else Given())
    if deed == Deed.QUOTED:
        tidy_pressed(turn.request)
        quoted = turn.request.message and turn.request.message.reply_to_message
        # They may have deleted their message since.
        if not quoted:
            return _ask(turn, claim, question)
        return take_message(turn, books, claim, question, quoted)
    if deed.startswith(Deed.AS_BEFORE):
        earlier = earlier_answers([claim]).get((claim.pk, question.text))
        if earlier and cards.as_before(earlier) == deed and cards.fits(question, earlier):
            return take(turn, books, claim, question, earlier)
        # They have given a newer answer since, or the question no longer takes this one.
        return _ask(turn, claim, question)
    if choice := next((each for each in question.choices if tag_of(each) == deed), None):
        return take(turn, books, claim, question, Given(choice))
    response = turn.say(f"{claim.pool.slug}: outdated choice", words.CHANGED)
    response.replies = [ask(claim, question, turn.request.user.id)]
    return response


def _ask(turn: Turn, claim: Claim, question: Question) -> Response:
    prompt = ask(claim, question, turn.request.user.id)
    return Response(f"{claim.pool.slug}: asked again", [prompt], quietly(turn))


def _listed(turn: Turn, claim: Claim) -> Message:
    """Someone who has not begun, or whose hold waits for an answer, is simply asked."""
    if claim.answers.exists() and not awaits_answers(claim):
        return list_of_answers(claim, turn.request.user.id)
    return what_comes_next(claim, turn.request.user.id)


def _pressed(request: Request) -> buttondata.AnswerPress | None:
    return buttondata.read_answer(request.sighting.button_data) if request.sighting else None


def _pool_of_claim(request: Request) -> Pool | None:
    if not (pressed := _pressed(request)):
        return None
    # Anyone can forge a button's data, so the claim must be the presser's own.
    own = Claim.objects.filter(pk=pressed.claim_id, holder__key=Holder.key_of(request.user.id))
    return Pool.objects.filter(pk__in=own.values("pool")).first()


PRESS = Route(_press, find_pool=_pool_of_claim)
