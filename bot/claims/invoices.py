"""Invoices for holds, and the signed payload by which a payment names its order."""

import re
from datetime import timedelta

from django.conf import settings
from django.core.signing import BadSignature, Signer

from bot.claims.extensions import details_of
from bot.claims.texts import invoices as words
from bot.claims.texts import parties
from bot.models import Message
from bot.words.voice import Voice
from pools.models import Claim, Holder
from pools.payments.charges import STARS, Order

SALT = "dibs.invoice"
_SIGNED = re.compile(r"([0-9]+:){4,5}[A-Za-z0-9_-]{43}")


def invoice_for(hold: Claim, chat_id: int, *, first: bool) -> Message:
    order = f"{hold.pool_id}:{hold.pk}:{chat_id}:{hold.price_stars}"
    is_party = hold.party > 1
    # With its signature this is under 112 of the 128 bytes that Telegram allows.
    payload = Signer(salt=SALT).sign(f"{order}:{hold.party}" if is_party else order)
    voice = Voice.to(hold.holder, hold.pool)
    title = voice.plain(words.TITLE)
    told = hold.pool.in_language("description", voice.language)
    if details := details_of(voice, hold.pool):
        # They come first, since it is the end of a long text that is cut.
        told = f"{voice.join([details]).text}\n{told}".strip()
    if hold.expires_at and not first:
        phrase = parties.INVOICE_UNTIL if is_party else words.INVOICE_UNTIL
        about = voice.plain(phrase, count=hold.party, time=hold.expires_at, description=told)
    else:
        phrase = parties.INVOICE if is_party else words.INVOICE
        duration = timedelta(seconds=hold.pool.hold_seconds)
        about = voice.plain(phrase, count=hold.party, duration=duration, description=told)
    return Message(
        chat_id=chat_id,
        kind=Message.Kind.INVOICE,
        claim=hold,
        drawn_for=hold.standing,
        needs_pointer=first,
        params={
            "title": title,
            "description": about,
            "payload": payload,
            "currency": STARS,
            "prices": [{"label": title, "amount": hold.price_stars}],
            # With this, a forwarded copy has a link to the bot in place of its Pay button.
            "start_parameter": hold.pool.link_name,
        },
    )


def order_of(payload: str) -> Order | None:
    """None for a payload that Dibs did not sign."""
    try:
        order = Signer(salt=SALT).unsign(payload)
    except BadSignature:
        return None
    pool_id, hold_id, buyer, stars, *party = map(int, order.split(":"))
    return Order(pool_id, hold_id, Holder.key_of(buyer), stars, *party)


def is_another_bots(payload: str) -> bool:
    """By its shape, so that an invoice that Dibs signed with an earlier key is still reported."""
    return bool(settings.DIBS_FORWARD_URL) and not _SIGNED.fullmatch(payload)
