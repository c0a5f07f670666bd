"""A message that is no command. Where its question is in doubt, the bot asks and does not guess."""

from collections.abc import Sequence

from bot.questions import cards, matching
from bot.questions import texts as words
from bot.questions.matching import Asked
from bot.questions.prompts import what_comes_next
from bot.questions.reading import can_take
from bot.questions.taking import has_ended, locked, question_tagged, take_message
from bot.requests import Request
from bot.telegram.updates import Message
from bot.turns import Response, Turn
from bot.words.values import Html
from pools.models import Claim, Pool
from pools.questions.answering import asked_of

# This is enough for the questions of three pools. They can still reply to an older question.
MAX_OFFERED = 15


def hear(turn: Turn, *, is_in_doubt: bool = False) -> Response | None:
    """None if no question waits for their answer."""
    request, erased_at = turn.request, turn.holder.erased_at
    reading = matching.read(request)
    if reading.is_repeat:
        return Response("an answer that was taken before", ignored=True)
    if not reading.waiting or not request.message:
        return None
    if erased_at and request.date <= erased_at.timestamp():
        return Response("an answer from before their erasure", ignored=True)
    newest, *others = reading.waiting
    message = request.message
    if (
        is_in_doubt
        or not newest.is_sure
        or any(_might_take(turn, each, message) for each in others)
    ):
        return _ask_which(turn, [each.claim for each in reading.waiting], message)

    with locked(newest.claim) as (books, claim):
        if not claim.is_live:
            return has_ended(turn, claim)
        if question := question_tagged(claim, newest.tag):
            return take_message(turn, books, claim, question, message, newest.prompt_id)
    return _ask_which(turn, [claim], message, [turn.voice.about(claim.pool).line(words.CHANGED)])


def _might_take(turn: Turn, asked: Asked, message: Message) -> bool:
    question = question_tagged(asked.claim, asked.tag)
    return not question or can_take(message, question, turn.voice.about(asked.claim.pool))


def _ask_which(
    turn: Turn, claims: Sequence[Claim], message: Message, above: Sequence[Html] = ()
) -> Response:
    """The reply quotes their message, so that a press brings it back and nothing is stored."""
    request = turn.request
    offered = [
        (claim, question)
        for claim in claims
        for question in asked_of(claim)
        if can_take(message, question, turn.voice.about(claim.pool))
    ]
    if offered:
        quote = {"message_id": request.message_id, "allow_sending_without_reply": True}
        params = cards.which(turn.voice, offered[:MAX_OFFERED], above) | {"reply_parameters": quote}
        return Response("an answer: to which question?", [turn.reply(params)])
    if asking := [claim for claim in claims if asked_of(claim)]:
        return Response("not an answer", [what_comes_next(asking[0], request.user.id, above)])
    return turn.say("an answer to a removed question", words.CHANGED)


def pool_asked_about(request: Request) -> Pool | None:
    waiting = matching.read(request).waiting
    return waiting[0].claim.pool if waiting else None
