"""Greetings, lists, help, and coming and going."""

from django.conf import settings
from django.db.models import Exists, F, OuterRef

from bot import buttondata
from bot.chat import texts as words
from bot.claims.texts import refusals
from bot.models import SupportTexts
from bot.posts.cards import listing
from bot.telegram.markup import Text
from bot.turns import Response, Turn, unowned
from pools.models import Pool
from pools.models.pools import AWAITS_STOCK

# With the longest titles and slugs, this many still fit in one message.
MAX_LISTED = 15
# What is said until the operator has written a text.
UNWRITTEN = {
    "terms": words.NO_TERMS,
    "paysupport": words.NO_PAYSUPPORT,
    "privacy": words.NO_PRIVACY,
}


def start(turn: Turn) -> Response:
    request, holder = turn.request, turn.holder
    if settings.DIBS_FORWARD_URL:
        # People send it for the other bot's menu, so it is no wish for announcements.
        return Response("not a link of Dibs's", unowned=True)
    if not request.is_private:
        return show_help(turn)
    turn.contacts.subscribe(holder, request.user.id, True, request.date, request.message_id)
    name = request.user.first_name[:200]
    if turn.contacts.greet(holder, request.user.id):
        return turn.say("greeted", words.WELCOME, name=name)
    return turn.say("welcomed back", words.WELCOME_BACK, name=name)


def stop(turn: Turn) -> Response:
    request = turn.request
    if not request.is_private:
        return turn.say("stop: not in private", refusals.PRIVATE_ONLY)
    if not turn.contacts.subscribe(
        turn.holder, request.user.id, False, request.date, request.message_id
    ):
        return Response("older than a later /start", ignored=True)
    if not settings.DIBS_FORWARD_URL:
        return turn.say("unsubscribed", words.STOPPED)
    way_back = turn.voice.button(words.RESUBSCRIBE_BUTTON, buttondata.RESUBSCRIBE)
    stopped = turn.voice.message(words.STOPPED_BESIDE, [way_back])
    return Response("unsubscribed", [turn.reply(stopped.params())])


def resubscribe(turn: Turn) -> Response:
    if not turn.request.is_private:
        return turn.say("announcements: not in private", refusals.PRIVATE_ONLY)
    turn.contacts.resubscribe(turn.holder, turn.request.user.id)
    return turn.say("subscribed", words.RESUBSCRIBED)


def list_pools(turn: Turn) -> Response:
    on = (
        Pool.objects.unclosed()
        .filter(listed=True, personal_only=False, lineup=None)
        .exclude(AWAITS_STOCK)
    )
    sooner = on.filter(series=OuterRef("series"), starts_at__lt=OuterRef("starts_at"))
    # Drops and giveaways, the newest first, and then events by their dates.
    pools = on.filter(~Exists(sooner)).order_by(F("starts_at").asc(nulls_first=True), "-pk")
    text = listing(turn.voice, list(pools[: MAX_LISTED + 1]), MAX_LISTED)
    return Response("pools", [turn.reply(text.params())])


def support(turn: Turn) -> Response:
    topic = turn.request.action.removeprefix("/")
    if own_words := SupportTexts.current().in_language(topic, turn.holder.reads).strip():
        return Response(topic, [turn.reply(Text(own_words.replace("\r\n", "\n")).params())])
    return unowned(turn.say(topic, UNWRITTEN[topic]))


def show_help(turn: Turn) -> Response:
    return turn.say("help", words.HELP)


def unknown(turn: Turn) -> Response:
    """In a group, an unknown command is probably some other bot's."""
    if turn.request.is_private and turn.request.action != "nothing":
        return unowned(show_help(turn))
    return Response("not a command", ignored=True, unowned=True)


def block(turn: Turn) -> Response:
    if turn.contacts.block(turn.holder, turn.request.user.id, turn.request.date):
        return Response("blocked the bot")
    return Response("older than a later sign of life", ignored=True)


def unblock(turn: Turn) -> Response:
    """Like any dated update from a private chat, it has already been noted."""
    if turn.contacts.is_reachable(turn.holder):
        return Response("unblocked the bot")
    return Response("older than a later block", ignored=True)
