"""An operator's commands and buttons. For anybody else they do not exist.

The login and its permissions are read for each request, so a change of role counts at once.
"""

from collections.abc import Callable

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User

from bot import buttondata, queries
from bot.chat import routes
from bot.claims.buttons import stale_button
from bot.claims.routes import no_such_pool
from bot.claims.texts import refusals
from bot.claims.tidying import tidy_pressed
from bot.events import series
from bot.guests.listing import guest_list
from bot.operators import cards, linking
from bot.operators import texts as words
from bot.operators.models import OperatorLink
from bot.requests import Request
from bot.turns import Response, Route, Turn, quietly
from pools.books import open_books
from pools.draws.restoring import risk_of_resuming
from pools.lifecycle import change_pool
from pools.models import Lineup, Pool


def _take_up(turn: Turn) -> Response:
    request = turn.request
    if not request.is_private:
        # Everybody in the group has now seen the invitation, so it must not work any more.
        linking.revoke(request.slug)
    elif user := linking.take_up(request.slug, turn.holder):
        return turn.say("operator: linked", words.LINKED, name=user.get_username())
    return turn.say("operator: bad invitation", words.BAD_INVITATION)


def _for_operators(act: Callable[[Turn, User], Response]) -> Callable[[Turn], Response]:
    def handle(turn: Turn) -> Response:
        link = OperatorLink.objects.filter(holder=turn.holder).select_related("user").first()
        if not link:
            return stale_button(turn) if turn.request.is_press else routes.unknown(turn)
        if not turn.request.is_private:
            return turn.say("operator: not in private", refusals.PRIVATE_ONLY)
        if not linking.is_current(link):
            link.delete()
            return turn.say("operator: link ended", words.LINK_ENDED)
        return act(turn, link.user)

    return handle


def _unlink(turn: Turn, user: User) -> Response:
    linking.unlink_own(user)
    return turn.say("operator: unlinked", words.UNLINKED)


def _command(turn: Turn, user: User) -> Response:
    name = turn.request.action.removeprefix("/")
    lineup = None if turn.pool else Lineup.objects.filter(slug=turn.request.slug).first()
    return _do(turn, user, name if name in cards.PERMISSIONS else "counts", lineup)


def _press(turn: Turn, user: User) -> Response:
    sent = turn.request.sighting and buttondata.read_manage(turn.request.sighting.button_data)
    if sent and sent.deed == cards.OPTIONS:
        return _do(turn, user, "counts", Lineup.objects.filter(pk=sent.pool_id).first())
    pressed = _pressed(turn.request)
    return _do(turn, user, pressed.deed) if pressed and turn.pool else stale_button(turn)


def _do(turn: Turn, user: User, deed: str, lineup: Lineup | None = None) -> Response:
    if not cards.may(user, deed):
        return turn.say(f"operator: may not {deed}", words.NOT_ALLOWED)
    if not turn.request.slug:
        return Response(
            "operator: which pool?", [turn.reply(cards.choice_of_pools(turn.voice).params())]
        )
    if lineup:
        which = cards.choice_of_options(turn.voice, lineup, deed)
        return Response(
            f"{lineup.slug}: which option?", [turn.reply(which.params())], quietly(turn)
        )
    if not (pool := turn.pool):
        return no_such_pool(turn)
    if not turn.request.is_press and series.names_a_series(turn):
        which = cards.choice_of_dates(turn.voice, pool, deed)
        return Response("operator: which date?", [turn.reply(which.params())])
    if deed == "guests":
        listed = guest_list(turn.voice, pool, turn.request.user.id)
        return Response(f"{pool.slug}: guest list", listed, quietly(turn))
    if deed == "counts":
        # An earlier request of this batch may have changed it.
        pool.refresh_from_db()
        return _show(turn, user, pool, "counts")
    return _switch(turn, user, pool, paused=deed == "pause")


def _switch(turn: Turn, user: User, pool: Pool, *, paused: bool) -> Response:
    if _is_overtaken(turn, pool):
        return Response("not newer than their last command", ignored=True)
    actor = f"admin:{user.get_username()} via Telegram"
    with open_books(pool.pk, actor) as books:
        pool = books.pool
    if pool.called_off_at:
        return turn.say(f"{pool.slug}: called off", refusals.CALLED_OFF)
    if pool.stock_in_doubt and not paused:
        return turn.say(f"{pool.slug}: stock in doubt", words.STOCK_IN_DOUBT)
    if pool.paused and not paused and risk_of_resuming(pool):
        return turn.say(f"{pool.slug}: restored", words.MAY_BE_DRAWN)
    if turn.request.is_press:
        tidy_pressed(turn.request)
    if (pressed := _pressed(turn.request)) and pressed.drawn_at != cards.last_switch(pool):
        response = _show(turn, user, pool, "stale button")
        response.answer = turn.say("", words.OVERTAKEN).answer
        return response
    if pool.paused != paused:
        pool = change_pool(pool, actor, paused=paused)
        entry = f"{'Paused' if paused else 'Resumed'} from Telegram."
        LogEntry.objects.log_actions(user.pk, Pool.objects.filter(pk=pool.pk), CHANGE, entry)
    return _show(turn, user, pool, "paused" if paused else "resumed")


def _is_overtaken(turn: Turn, pool: Pool) -> bool:
    """Whether a newer /pause or /resume of theirs has already been handled.

    The mark has the negative of the pool's id, which keeps it apart from their /claim and /cancel.
    """
    if (asked := turn.request).is_press:
        return False
    mark = queries.Mark(turn.holder.pk, -pool.pk, asked.date, asked.user.id, asked.message_id)
    return not queries.keep_newer_marks([mark])


def _show(turn: Turn, user: User, pool: Pool, outcome: str) -> Response:
    card = turn.reply(cards.counts(turn.voice.about(pool), pool, user).params())
    return Response(f"{pool.slug}: {outcome}", [card], quietly(turn))


def _pressed(request: Request) -> buttondata.OperatorPress | None:
    pressed = request.sighting and buttondata.read_manage(request.sighting.button_data)
    return pressed if pressed and pressed.deed in cards.PERMISSIONS else None


def _pool_of_button(request: Request) -> Pool | None:
    pressed = _pressed(request)
    return Pool.objects.filter(pk=pressed.pool_id).first() if pressed else None


INVITATION = Route(_take_up)
UNLINK = Route(_for_operators(_unlink))
COMMAND = Route(_for_operators(_command))
PRESS = Route(_for_operators(_press), find_pool=_pool_of_button)
