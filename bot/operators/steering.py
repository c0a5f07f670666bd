"""Pausing a pool, drawing it now, and changing its capacity."""

from bot import queries
from bot.claims.texts import refusals
from bot.operators import access, cards
from bot.operators import texts as words
from bot.operators.deeds import Deed
from bot.turns import Response
from pools.books import open_books
from pools.draws import sealing
from pools.draws.restoring import risk_of_resuming
from pools.lifecycle import change_pool
from pools.models import Event, Pool


def switch(deed: Deed) -> Response:
    turn, paused = deed.turn, deed.name == "pause"
    if _is_overtaken(deed):
        return Response("not newer than their last command", ignored=True)
    with open_books(deed.pool.pk, deed.actor) as books:
        pool = books.pool
    if pool.called_off_at:
        return turn.say(f"{pool.slug}: called off", refusals.CALLED_OFF)
    if pool.stock_in_doubt and not paused:
        return turn.say(f"{pool.slug}: stock in doubt", words.STOCK_IN_DOUBT)
    if pool.paused and not paused and risk_of_resuming(pool):
        return turn.say(f"{pool.slug}: restored", words.MAY_BE_DRAWN)
    deed.use_up_button()
    if turn.request.is_press and deed.about != cards.last_switch(pool):
        response = deed.show("stale button")
        response.answer = turn.say("", words.OVERTAKEN).answer
        return response
    if pool.paused != paused:
        change_pool(pool, deed.actor, paused=paused)
        access.note(deed.user, pool, f"{'Paused' if paused else 'Resumed'} from Telegram.")
    return deed.show("paused" if paused else "resumed")


def _is_overtaken(deed: Deed) -> bool:
    """Whether a newer /pause or /resume of theirs has already been handled.

    The mark has the negative of the pool's id, which keeps it apart from their /claim and /cancel.
    """
    if (asked := deed.turn.request).is_press:
        return False
    mark = queries.Mark(
        deed.turn.holder.pk, -deed.pool.pk, asked.date, asked.user.id, asked.message_id
    )
    return not queries.keep_newer_marks([mark])


def draw(deed: Deed) -> Response:
    if deed.pool.sealed:
        return deed.show("closed already")
    if not deed.is_confirmed:
        question = deed.voice.line(words.ASK_DRAW, count=deed.pool.entries)
        return deed.ask([question], deed.yes_or_no(words.YES_DRAW_BUTTON))
    sealing.close_now(deed.pool, deed.actor)
    access.note(deed.user, deed.pool, "Closed for its draw from Telegram.")
    return deed.show("closed for its draw")


def ask_capacity(deed: Deed) -> Response:
    pool = deed.pool
    return deed.ask([deed.voice.line(words.ASK_CAPACITY, capacity=pool.capacity, count=pool.taken)])


def hear_capacity(deed: Deed, text: str) -> Response:
    if not (text.isdecimal() and len(text) <= 9 and int(text) >= deed.pool.taken):
        return ask_capacity(deed)
    question = deed.voice.line(words.CONFIRM_CAPACITY, capacity=deed.pool.capacity, count=int(text))
    return deed.ask(
        [question], deed.yes_or_no(words.YES_BUTTON, _last_resize(deed.pool), int(text))
    )


def capacity(deed: Deed) -> Response:
    if not deed.is_confirmed:
        return ask_capacity(deed)
    with open_books(deed.pool.pk, deed.actor) as books:
        if books.pool.capacity == deed.amount:
            return deed.show("capacity unchanged")
        if deed.about != _last_resize(books.pool):
            return deed.show("stale button", deed.voice.line(words.CAPACITY_OVERTAKEN))
    change_pool(deed.pool, deed.actor, capacity=deed.amount)
    access.note(deed.user, deed.pool, f"Changed the capacity to {deed.amount} from Telegram.")
    return deed.show("capacity changed")


def _last_resize(pool: Pool) -> int:
    resizes = pool.events.filter(kind=Event.Kind.RESIZED).order_by("-pk")
    return resizes.values_list("pk", flat=True).first() or 0
