"""Greetings, lists, help, and coming and going."""

from django.db.models import Q
from django.utils import timezone

from bot.models import SupportTexts
from bot.visits import Response, Visit
from pools.models import Pool

# With the longest titles and slugs, this many still fit in one message.
MAX_LISTED = 15


def start(visit: Visit) -> Response:
    request, holder = visit.request, visit.holder
    if not request.is_private:
        return show_help(visit)
    visit.contacts.subscribe(holder, request.user.id, True, request.date, request.message_id)
    if visit.contacts.greet(holder, request.user.id):
        return visit.say("greeted", "chat", topic="welcome", name=request.user.first_name[:200])
    return visit.say("welcomed back", "chat", topic="welcome_back")


def stop(visit: Visit) -> Response:
    request = visit.request
    if not request.is_private:
        return visit.say("stop: not in private", "chat", topic="private_only")
    if visit.contacts.subscribe(
        visit.holder, request.user.id, False, request.date, request.message_id
    ):
        return visit.say("unsubscribed", "chat", topic="stopped")
    return Response("older than a later /start", ignored=True)


def list_pools(visit: Visit) -> Response:
    now = timezone.now()
    listed = Pool.objects.filter(Q(closes_at=None) | Q(closes_at__gt=now), listed=True)
    pools = [(pool, pool.shut_because(now)) for pool in listed.order_by("-pk")[: MAX_LISTED + 1]]
    return visit.say("pools", "pools", pools=pools[:MAX_LISTED], more=len(pools) > MAX_LISTED)


def support(visit: Visit) -> Response:
    topic = visit.request.action.removeprefix("/")
    return visit.say(topic, "chat", topic=topic, texts=SupportTexts.current())


def show_help(visit: Visit) -> Response:
    return visit.say("help", "chat")


def unknown(visit: Visit) -> Response:
    """In a group, an unknown command is probably some other bot's."""
    if visit.request.is_private and visit.request.action != "nothing":
        return show_help(visit)
    return Response("not a command", ignored=True)


def block(visit: Visit) -> Response:
    if visit.contacts.block(visit.holder, visit.request.user.id, visit.request.date):
        return Response("blocked the bot")
    return Response("older than a later sign of life", ignored=True)


def unblock(visit: Visit) -> Response:
    """Like any dated update from a private chat, it has already been noted."""
    if visit.contacts.is_reachable(visit.holder):
        return Response("unblocked the bot")
    return Response("older than a later block", ignored=True)
