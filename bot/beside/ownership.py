"""Whose a request is. Mostly its handler says so, with `Response.unowned`.

Here is what a route would match although it is the other bot's. None of it costs a crowd anything.
"""

from dataclasses import replace

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from bot.beside.menus import commands_of_the_other_bot
from bot.claims.invoices import is_another_bots
from bot.models import Message
from bot.turns import Response, Route, Turn
from pools.kit.bots import of_this_bot
from pools.models import Claim

HANDED_ON = "for the other bot"

_THEIRS = Route(lambda turn: Response(HANDED_ON, unowned=True))


def route_beside(route: Route, turn: Turn) -> Route:
    """The route to take in place of the table's."""
    request = turn.request
    if route.shared or (route.handle_crowd and turn.pool):
        return route
    if request.payment:
        return _THEIRS if is_another_bots(request.payment.invoice_payload) else route
    if request.is_press:
        return route if _may_be_our_button(turn) else _THEIRS
    # `/start` is in most menus, and its route knows which links are Dibs's.
    is_bare_command = (
        request.action.startswith("/") and request.action != "/start" and not turn.pool
    )
    if is_bare_command and request.action[1:] in commands_of_the_other_bot():
        return replace(route, shared=True) if route.indispensable else _THEIRS
    return route


def settle(route: Route, response: Response) -> Response:
    """Dibs says nothing to what is not its own, and notes what the other bot is to get."""
    if response.unowned:
        return Response(HANDED_ON, ignored=True, hand_on=True)
    if route.shared:
        return replace(response, outcome=f"{response.outcome}; also {HANDED_ON}", hand_on=True)
    return response


def _may_be_our_button(turn: Turn) -> bool:
    """Data such as `language:en` or `accept:1` could be any bot's, so the message decides."""
    request = turn.request
    if not (pressed := request.sighting):
        return False
    if turn.pool:
        may_be_pruned = turn.pool.created_at < timezone.now() - settings.KEEP_MESSAGES
        if request.drawn_for in Claim.State.values or may_be_pruned:
            return True
    sent = Message.objects.filter(of_this_bot(), chat_id=pressed.chat_id)
    unanswered = Q(
        telegram_message_id=None,
        state__in=[Message.State.SENDING, Message.State.UNKNOWN, Message.State.SENT],
        params__icontains=f'"{pressed.button_data}"',
    )
    return sent.filter(Q(telegram_message_id=pressed.message_id) | unanswered).exists()
