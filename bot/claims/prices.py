"""A pool's price in words, whether it is paid in Stars or outside Telegram."""

from bot.claims.texts import cards, holds, parties
from bot.words.values import Html
from bot.words.voice import Voice
from pools.models import Claim, Pool


def price_line(voice: Voice, pool: Pool) -> Html | None:
    if not pool.price_stars:
        return elsewhere(voice, pool)
    return voice.line(parties.PRICE if pool.max_party > 1 else cards.PRICE, price=pool.price_stars)


def elsewhere(voice: Voice, pool: Pool) -> Html | None:
    if not pool.price:
        return None
    line = voice.line(holds.PRICE_A_SEAT if pool.max_party > 1 else holds.PRICE, amount=pool.price)
    return (
        Html(f"{line.source}\n{voice.line(holds.AT_THE_DOOR).source}") if pool.pay_at_door else line
    )


def due_at_door(voice: Voice, claim: Claim) -> Html | None:
    is_due = claim.state == Claim.State.GRANTED and claim.price and not claim.is_paid
    return voice.line(holds.DUE, amount=claim.price) if is_due else None
