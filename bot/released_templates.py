"""The released templates, by name and context, in terms of today's texts."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.claims import answers as claim_answers
from bot.claims import posting, refusing
from bot.claims.cards import Occasion, card_of, ending_of, occasion_of
from bot.menu import menu
from bot.payments.notices import refund_notice
from bot.payments.routes import CHECKOUT_REFUSALS
from bot.telegram.markup import Text
from bot.words.texts import answers, cards, chat, payments, refusals
from bot.words.values import SECONDS_IN, Html, as_html
from bot.words.voice import ENGLISH, Voice
from pools.errors import Refusal
from pools.models import Claim, Event, Payment, Pool

_TOPICS = {
    "welcome": chat.WELCOME,
    "welcome_back": chat.WELCOME_BACK,
    "stopped": chat.STOPPED,
    "nothing_yet": cards.NOTHING_YET,
    "more_claims": cards.MORE_CLAIMS,
    "private_only": chat.PRIVATE_ONLY,
    "which_claim": cards.WHICH_TO_CANCEL,
    "invoice_coming": answers.INVOICE_COMING,
    "terms": chat.NO_TERMS,
    "paysupport": chat.NO_PAYSUPPORT,
}
_VOICE = Voice(ENGLISH)


def render_claim(claim: Claim, **context: Any) -> Text:
    occasion = Occasion.CLAIMED_AGAIN
    if context.get("replaced"):
        occasion = Occasion.CODE_REPLACED
    elif context.get("news") or context.get("first_look"):
        occasion = occasion_of(context.get("reason", ""))
    return card_of(claim, occasion, context.get("place") or 0)


def _chat(topic: str = "", name: str = "", texts: object = None, **_: Any) -> Text:
    own_words = getattr(texts, topic, "")
    return (
        Text(own_words) if own_words else _VOICE.message(_TOPICS.get(topic, chat.HELP), name=name)
    )


def _brief(claim: Any, changed: bool = False, place: int = 0, link: str = "", **_: Any) -> Text:
    claim = Claim(state=claim["state"]) if isinstance(claim, dict) else claim
    phrase = claim_answers.in_brief(claim, changed) if claim.is_live else answers.CANCELLED
    buttons = [_VOICE.link(answers.OPEN_BOT_BUTTON, link)] if link else []
    return _VOICE.message(phrase, buttons, place=place or 0)


def _refusal(refusal: str = "", pool: Pool | None = None, **_: Any) -> Text:
    if refusal not in Refusal.values or Refusal(refusal) not in refusing.REFUSALS:
        return _VOICE.message(answers.OUTDATED if refusal == "stale_button" else refusals.NO_POOL)
    pool = pool or Pool()
    return refusing.refusal_text(_VOICE.about(pool), pool, Refusal(refusal))


def _invoice(
    part: str = "", pool: Pool | None = None, until: datetime | None = None, **_: Any
) -> Text:
    phrase = CHECKOUT_REFUSALS.get(part, payments.NOT_YOUR_INVOICE)
    if part in ("title", "description"):
        about = payments.INVOICE_UNTIL if until else payments.INVOICE
        phrase = payments.TITLE if part == "title" else about
    duration = timedelta(seconds=pool.hold_seconds if pool else 0)
    return _VOICE.about(pool).message(phrase, time=until or "", duration=duration)


def _ended(claim: Claim, reason: str = "", payment: Payment | None = None, **_: Any) -> Text:
    return ending_of(claim, reason, payment)


def _refund(payment: Payment, pool: Pool | None = None, reason: str = "too_late", **_: Any) -> Text:
    return refund_notice(Event(pool=pool, payment=payment, reason=reason))


def _pools(pools: Sequence[tuple[Pool, object]] = (), more: bool = False, **_: Any) -> Text:
    return posting.listing(_VOICE, [pool for pool, _shut in pools], more=more)


def _duration(parts: dict[str, int], **_: Any) -> Text:
    seconds = sum(SECONDS_IN[unit] * count for unit, count in parts.items())
    return _VOICE.join([Html(as_html(timedelta(seconds=seconds), ENGLISH))])


TEMPLATES: dict[str, Callable[..., Text]] = {
    "availability": lambda pool, **_: _VOICE.join([posting.availability(_VOICE.about(pool), pool)]),
    "brief": _brief,
    "chat": _chat,
    "claim": render_claim,
    "duration": _duration,
    "ended": _ended,
    "invoice": _invoice,
    "menu": lambda **_: Text("\n".join(" ".join(entry.values()) for entry in menu())),
    "pointer": lambda pool, **_: _VOICE.about(pool).message(cards.POINTER),
    "pools": _pools,
    "post": lambda pool, **_: posting.post_text(pool),
    "refund": _refund,
    "refusal": _refusal,
}
