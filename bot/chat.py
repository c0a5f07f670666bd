"""Greetings, lists, help, and coming and going."""

from django.db.models import Q
from django.utils import timezone

from bot.models import SupportTexts
from bot.visits import Response, Turn
from pools.models import Pool

# With the longest titles and slugs, this many still fit in one message.
MAX_LISTED = 15


def start(turn: Turn) -> Response:
    request, holder = turn.request, turn.holder
    if not request.is_private:
        return show_help(turn)
    turn.contacts.subscribe(holder, request.user.id, True, request.date, request.message_id)
    if turn.contacts.greet(holder, request.user.id):
        return turn.say("greeted", "chat", topic="welcome", name=request.user.first_name[:200])
    return turn.say("welcomed back", "chat", topic="welcome_back")


def stop(turn: Turn) -> Response:
    request = turn.request
    if not request.is_private:
        return turn.say("stop: not in private", "chat", topic="private_only")
    if turn.contacts.subscribe(
        turn.holder, request.user.id, False, request.date, request.message_id
    ):
        return turn.say("unsubscribed", "chat", topic="stopped")
    return Response("older than a later /start", ignored=True)


def list_pools(turn: Turn) -> Response:
    now = timezone.now()
    listed = Pool.objects.filter(Q(closes_at=None) | Q(closes_at__gt=now), listed=True)
    pools = [(pool, pool.shut_because(now)) for pool in listed.order_by("-pk")[: MAX_LISTED + 1]]
    return turn.say("pools", "pools", pools=pools[:MAX_LISTED], more=len(pools) > MAX_LISTED)


def support(turn: Turn) -> Response:
    topic = turn.request.action.removeprefix("/")
    return turn.say(topic, "chat", topic=topic, texts=SupportTexts.current())


def show_help(turn: Turn) -> Response:
    return turn.say("help", "chat")


def unknown(turn: Turn) -> Response:
    """In a group, an unknown command is probably some other bot's."""
    if turn.request.is_private and turn.request.action != "nothing":
        return show_help(turn)
    return Response("not a command", ignored=True)


def block(turn: Turn) -> Response:
    if turn.contacts.block(turn.holder, turn.request.user.id, turn.request.date):
        return Response("blocked the bot")
    return Response("older than a later sign of life", ignored=True)


def unblock(turn: Turn) -> Response:
    """Like any dated update from a private chat, it has already been noted."""
    if turn.contacts.is_reachable(turn.holder):
        return Response("unblocked the bot")
    return Response("older than a later block", ignored=True)
