"""An event's calendar file, and cancelling by the name of a series."""

from bot import buttondata
from bot.claims import buttons
from bot.claims import routes as claims
from bot.claims.texts import refusals
from bot.events import series, texts
from bot.turns import Response, Route, Turn
from bot.words.phrases import Phrase
from pools.events import dates
from pools.events.calendars import calendar_of, file_name
from pools.models import Claim, Pool


def _cancel(turn: Turn) -> Response:
    if not (turn.pool and turn.pool.series_id and series.names_a_series(turn)):
        return claims.cancel(turn)
    if not turn.request.is_private:
        return turn.say("cancel: not in private", refusals.PRIVATE_ONLY)
    live = turn.holder.claims.filter(
        pool__in=dates.coming(turn.pool.series_id), state__in=Claim.LIVE
    )
    choices = [
        series.choice_of(turn.voice, claim.pool, buttondata.of_state("cancel", claim))
        for claim in live.select_related("pool").order_by("pool__starts_at")[: claims.MAX_CARDS]
    ]
    title = series.title_of_series(turn.voice, turn.pool)
    which = turn.voice.message(texts.WHICH_TO_CANCEL, choices, title=title)
    return Response("cancel: which date?", [turn.reply(which.params())])


def _send_file(turn: Turn, pool: Pool, caption: Phrase) -> Response:
    response = turn.note(f"{pool.slug}: calendar", texts.CALENDAR_COMING)
    file = {"name": file_name(pool), "text": calendar_of(pool, turn.holder.reads).decode()}
    response.replies = [turn.reply(turn.voice.message(caption).params() | {"document": file})]
    return response


_FOR_A_HOLDER = buttons.claim_route(
    lambda turn, claim: _send_file(turn, claim.pool, texts.CALENDAR), only_if=Claim.State.GRANTED
)


def _calendar(turn: Turn) -> Response:
    """After a call-off the claim has ended, but its entry is still in the person's calendar."""
    if turn.pool and turn.pool.is_event and turn.pool.called_off_at and turn.request.is_private:
        return _send_file(turn, turn.pool, texts.REMOVE)
    return _FOR_A_HOLDER.handle(turn)


CANCEL = Route(_cancel, ordered=True)
CALENDAR = Route(_calendar, find_pool=buttons.pool_of_claim)
