"""An event's time and place, as posts and cards show them."""

from datetime import datetime

from babel.dates import format_skeleton

from bot import buttondata
from bot.events import texts
from bot.telegram.markup import Text
from bot.words.values import Html, Value, locale_of
from bot.words.voice import Button, Voice
from pools.events.times import DAY, wall_time
from pools.kit.localtime import on_wall_clock
from pools.models import Claim, Pool
from pools.public.addresses import calendar_url
from pools.validators import link_flaw


def details(voice: Voice, pool: Pool) -> Html:
    """It is empty for a pool that has no time or place."""
    lines = [
        *_times(voice, pool),
        voice.line(texts.WHERE, venue=pool.place) if pool.place else None,
        voice.line(texts.CANCEL_BY, time=until) if (until := _cancel_by(pool)) else None,
    ]
    return Html("\n".join(line.source for line in lines if line))


def _times(voice: Voice, pool: Pool) -> list[Html]:
    if not pool.starts_at:
        return []
    if not pool.all_day:
        end = [voice.line(texts.ENDS, time=pool.ends_at)] if pool.ends_at else []
        return [voice.line(texts.STARTS, time=pool.starts_at), *end]
    first, last = wall_time(pool, "starts_at"), wall_time(pool, "ends_at") - DAY
    days = (
        {texts.ON_DAY: first} if first == last else {texts.FIRST_DAY: first, texts.LAST_DAY: last}
    )
    return [
        voice.line(phrase, time=_formatted(voice, "yMMMd", day)) for phrase, day in days.items()
    ]


def shown_start(voice: Voice, pool: Pool, start: datetime) -> Value:
    """A day is plain text, because the apps would show a time on the reader's own clock."""
    return _formatted(voice, "yMMMd", on_wall_clock(start, pool.zone)) if pool.all_day else start


def date_label(voice: Voice, pool: Pool) -> str:
    """For a button that chooses among the dates of a series, of which two may share a day."""
    day = _formatted(voice, "MMMEd", start := wall_time(pool, pool.kind.date_field))
    return day if pool.all_day else f"{day}, {start:%H:%M}"


def _formatted(voice: Voice, skeleton: str, wall: datetime) -> str:
    return format_skeleton(skeleton, wall, locale=locale_of(voice.language))


def _cancel_by(pool: Pool) -> datetime | None:
    """It is left out where it would promise a refund, or the return of a code, in vain."""
    is_bought = pool.price_stars or (pool.price and not pool.pay_at_door)
    never = pool.uses_codes or (is_bought and not pool.buyer_may_cancel)
    return None if never else pool.cancel_until


def with_details(voice: Voice, pool: Pool, text: Text) -> Text:
    lines = details(voice, pool)
    return voice.extended(text, lines) if lines.source else text


def calendar_button(voice: Voice, claim: Claim) -> Button:
    """A link if the event has a public page, since a file in the chat may not open on an iPhone."""
    if (url := calendar_url(claim.pool)) and not link_flaw(url):
        return voice.link(texts.CALENDAR_BUTTON, f"{url}?lang={voice.language}")
    return voice.button(texts.CALENDAR_BUTTON, buttondata.of_claim("calendar", claim))
