"""Sending a holder the event as a file, which needs no public address."""

from bot.events import texts
from bot.turns import Response, Turn
from pools.events.calendars import calendar_of, file_name
from pools.models import Claim


def send_calendar(turn: Turn, claim: Claim) -> Response:
    pool = claim.pool
    response = turn.note(f"{pool.slug}: calendar", texts.CALENDAR_COMING)
    file = {"name": file_name(pool), "text": calendar_of(pool, turn.holder.reads).decode()}
    response.replies = [
        turn.reply(turn.voice.message(texts.CALENDAR).params() | {"document": file})
    ]
    return response
