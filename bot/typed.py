"""Who gets a message that is no command: whoever asked for one, or else the organiser."""

from django.conf import settings
from django.contrib.auth.models import User

from bot.chat import routes as chat
from bot.conversations import routes as conversations
from bot.drafts import routes as drafts
from bot.operators import access, managing, prompts
from bot.operators import routes as operators
from bot.questions import typed as questions
from bot.turns import Response, Route, Turn

A_FORWARD = "a forward"


def _typed(turn: Turn) -> Response:
    if welcome := operators.welcome_owner(turn):
        return welcome
    if not (user := turn.request.is_private and access.operator_of(turn.holder)):
        return _from_a_person(turn)
    if response := _as_asked(turn, user) or questions.hear(turn):
        return response
    # Beside another bot, what Dibs has not asked for is that bot's.
    if settings.DIBS_FORWARD_URL or (
        turn.request.action == "nothing" and not drafts.draft_of(turn)
    ):
        return chat.unknown(turn)
    return drafts.ask_again(turn, user) or operators.show_help(turn, user)


def _from_a_person(turn: Turn) -> Response:
    if not conversations.follows_an_operator(turn):
        return questions.hear(turn) or conversations.hear(turn) or chat.unknown(turn)
    response = conversations.hear(turn) or chat.unknown(turn)
    # Unless it is a reply, it may also be meant for a question further up, so they are asked.
    if not turn.request.sighting and (which := questions.hear(turn, is_in_doubt=True)):
        response.replies = [*response.replies, *which.replies]
    return response


def _forwarded(turn: Turn) -> Response:
    """It is somebody else's words, which only an operator who was asked for some has a use for."""
    user = access.operator_of(turn.holder)
    response = _as_asked(turn, user) if user else conversations.hear(turn)
    return response or Response(A_FORWARD, ignored=True, unowned=True)


def _as_asked(turn: Turn, user: User) -> Response | None:
    prompt = prompts.answered_by(turn.request)
    if prompt and prompt.topic == prompts.REMARK:
        response = conversations.answer(turn, user, prompt)
        # The person's words have come between a draft's question and its answer.
        if not prompt.is_replied_to and (again := drafts.ask_again(turn, user)):
            response.replies = [*response.replies, *again.replies]
        return response
    if prompt and prompt.topic in managing.TYPED:
        return managing.hear(turn, user, prompt)
    return drafts.hear(turn, user, prompt) if prompt and prompt.topic == drafts.TOPIC else None


MESSAGE = Route(_typed, find_pool=questions.pool_asked_about)
FORWARD = Route(_forwarded, is_sign_of_life=False, from_strangers=A_FORWARD)
