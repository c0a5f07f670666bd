"""An operator's commands and buttons. For anybody else they do not exist."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.models import User

from bot.chat import routes
from bot.chat import texts as chat
from bot.claims.buttons import stale_button
from bot.claims.texts import refusals
from bot.operators import access, commands, linking, login, managing, notices, owner
from bot.operators import texts as words
from bot.operators.first_steps import steps_left
from bot.turns import Response, Route, Turn
from bot.words.values import Html
from pools.errors import Refused

Handle = Callable[[Turn], Response]


def for_operators(act: access.Act, deed: str = "") -> Handle:
    def handle(turn: Turn) -> Response:
        owner.link_if_named(turn.request, turn.holder)
        if not (link := access.link_of(turn.holder)):
            return stale_button(turn) if turn.request.is_press else routes.unknown(turn)
        if not turn.request.is_private:
            return turn.say("operator: not in private", refusals.PRIVATE_ONLY)
        if not linking.is_current(link):
            link.delete()
            return turn.say("operator: link ended", words.LINK_ENDED)
        commands.follow_role(link, turn.request.user.id)
        if deed and not access.may(link.user, deed):
            return managing.not_allowed(turn, deed)
        return act(turn, link.user)

    return handle


def welcome_owner(turn: Turn) -> Response | None:
    """The answer to the owner's first message, whatever that says."""
    user = owner.link_if_named(turn.request, turn.holder)
    return _linked(turn, user) if user else None


def show_help(turn: Turn, user: User, above: Html | None = None) -> Response:
    """Their commands, and until the first pool is posted, the steps that are left."""
    voice, steps = turn.voice, steps_left(user)
    parts = [*filter(None, [above]), commands.listing(voice, user)]
    if steps:
        lines = [
            f"{'✅' if step.done else '⬜'} {voice.line(step.phrase).source}" for step in steps
        ]
        parts.append(Html("\n".join([*lines, voice.line(words.START_WITH_NEW).source])))
    elif not above:
        parts.append(voice.line(chat.HELP))
    buttons = [voice.link(s.phrase, s.url) for s in steps if not s.done and "t.me/" in s.url]
    if link := access.link_of(turn.holder):
        commands.follow_role(link, turn.request.user.id)
    return Response("operator: help", [turn.reply(voice.join(parts, buttons).params())])


def _linked(turn: Turn, user: User) -> Response:
    response = show_help(turn, user, turn.voice.line(words.LINKED, name=user.get_username()))
    response.outcome = "operator: linked"
    return response


def _take_up(turn: Turn) -> Response:
    request = turn.request
    if not request.is_private:
        # Everybody in the group has now seen the invitation, so it must not work any more.
        linking.revoke(request.slug)
    elif (own := access.operator_of(turn.holder)) and not own.has_usable_password():
        return turn.say("operator: only way in", words.ONLY_WAY_IN)
    elif user := linking.take_up(request.slug, turn.holder):
        return _linked(turn, user)
    return turn.say("operator: bad invitation", words.BAD_INVITATION)


def _unlink(turn: Turn, user: User) -> Response:
    try:
        linking.unlink_own(user)
    except Refused:
        return turn.say("operator: only way in", words.ONLY_WAY_IN)
    return turn.say("operator: unlinked", words.UNLINKED)


def _start(turn: Turn) -> Response:
    greeting = routes.start(turn)
    if welcome := welcome_owner(turn):
        return welcome
    # Beside another bot, /start is that bot's.
    user = (
        turn.request.is_private
        and not settings.DIBS_FORWARD_URL
        and access.operator_of(turn.holder)
    )
    return show_help(turn, user) if user else greeting


def _help(turn: Turn) -> Response:
    if welcome := welcome_owner(turn):
        return welcome
    user = turn.request.is_private and access.operator_of(turn.holder)
    return show_help(turn, user) if user else routes.show_help(turn)


START = Route(_start)
HELP = Route(_help)
INVITATION = Route(_take_up)
UNLINK = Route(for_operators(_unlink))
LOGIN = Route(for_operators(login.ask, "login"))
NOTICES = Route(for_operators(notices.show_choices, "counts"))
COMMAND = Route(for_operators(managing.command))
PAID = Route(for_operators(managing.paid))
PRESS = Route(for_operators(managing.press), find_pool=managing.pool_of_button)
