"""An event's time and place, as posts and cards show them."""

from datetime import datetime

from bot import buttondata
from bot.events import texts
from bot.telegram.markup import Text
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.models import Claim, Pool


def details(voice: Voice, pool: Pool) -> Html:
    """Empty for a pool that has none."""
    lines = [
        pool.starts_at and voice.line(texts.STARTS, time=pool.starts_at),
        pool.ends_at and voice.line(texts.ENDS, time=pool.ends_at),
        voice.line(texts.WHERE, venue=pool.place) if pool.place else None,
        voice.line(texts.CANCEL_BY, time=until) if (until := _cancel_by(pool)) else None,
    ]
    return Html("\n".join(line.source for line in lines if line))


def _cancel_by(pool: Pool) -> datetime | None:
    """It would promise a refund that a buyer cannot have, or the return of a code."""
    never = pool.uses_codes or (pool.price_stars and not pool.buyer_may_cancel)
    return None if never else pool.cancel_until


def with_details(voice: Voice, pool: Pool, text: Text) -> Text:
    lines = details(voice, pool)
    return voice.extended(text, lines) if lines.source else text


def for_an_invoice(voice: Voice, pool: Pool) -> str:
    """The details come first, since it is the end that is cut."""
    description = pool.in_language("description", voice.language)
    if not (lines := details(voice, pool)).source:
        return description
    return f"{voice.join([lines]).text}\n{description}".strip()


def calendar_button(voice: Voice, claim: Claim) -> Button:
    return voice.button(texts.CALENDAR_BUTTON, buttondata.of_claim("calendar", claim))
