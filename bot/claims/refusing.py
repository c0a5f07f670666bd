"""Telling people why they got nothing."""

from typing import Any

from bot.claims.links import claim_data
from bot.claims.texts import applying, links, parties, refusals
from bot.requests import Request
from bot.telegram.markup import Text
from bot.turns import Response, Turn, press_answer
from bot.words.voice import Voice
from pools.errors import Refusal
from pools.models import Pool

REFUSALS = {
    Refusal.SOLD_OUT: refusals.SOLD_OUT,
    Refusal.NOT_OPEN: refusals.NOT_OPEN,
    Refusal.NO_STOCK: refusals.NO_STOCK,
    Refusal.NEEDS_APPROVAL: applying.NO_MORE_SEATS,
    Refusal.NEEDED: refusals.NEEDED,
    Refusal.DECLINED: applying.STILL_DECLINED,
    Refusal.CLOSED: refusals.CLOSED,
    Refusal.CALLED_OFF: refusals.CALLED_OFF,
    Refusal.PAUSED: refusals.PAUSED,
    Refusal.BANNED: refusals.BANNED,
    Refusal.HAD_CODE: refusals.HAD_CODE,
    Refusal.NOT_MEMBER: refusals.NOT_MEMBER_UNNAMED,
    Refusal.UNCHECKED: refusals.UNCHECKED,
    Refusal.CODE_SEEN: refusals.CODE_SEEN,
    Refusal.PAID: refusals.PAID,
    Refusal.CHECKED_IN: refusals.CHECKED_IN,
    Refusal.OTHERS_WAIT: parties.OTHERS_WAIT,
    Refusal.PARTY_PRICED: parties.PRICED,
    Refusal.NEEDS_LINK: links.NEEDED,
    Refusal.LINK_USED: links.USED,
    Refusal.LINK_EXPIRED: links.EXPIRED,
    Refusal.NO_CLAIM: refusals.NO_CLAIM,
    Refusal.SEALED: refusals.SEALED,
    Refusal.TOO_OFTEN: refusals.TOO_OFTEN,
}

# The answer to a press, and the content of a reply. Either may be None.
Words = tuple[dict[str, Any] | None, dict[str, Any] | None]


class Refuser:
    """For one pool and one batch. Most of a crowd is refused in the same words, rendered once."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._worded: dict[tuple[object, ...], Words] = {}

    def refuse(self, turn: Turn, refusal: Refusal) -> Response:
        request = turn.request
        asked = (request.slug, request.party, request.is_press, request.is_private)
        key = (refusal, *asked, request.missing, request.unseen, turn.holder.reads)
        if key not in self._worded:
            self._worded[key] = self.word(turn, refusal)
        answer, reply = self._worded[key]
        replies = [turn.reply(reply)] if reply else []
        return Response(f"{self.pool.slug}: {refusal}", replies, answer)

    def word(self, turn: Turn, refusal: Refusal) -> Words:
        return words_of(refusal, turn.voice, self.pool, turn.request)


def words_of(refusal: Refusal, reader: Voice, pool: Pool, request: Request) -> Words:
    voice = reader.about(pool)
    if request.is_press:
        return press_answer(voice.plain(REFUSALS[refusal], time=pool.opens_at or "")), None
    again = claim_data(pool, request.party, request)
    return None, refusal_text(voice, pool, refusal, again).params()


def refusal_text(voice: Voice, pool: Pool, refusal: Refusal, again: str = "") -> Text:
    """As a message. `again` is the data of a button that asks for the same once more."""
    button = voice.button(refusals.AGAIN_BUTTON, again or claim_data(pool))
    buttons = [button] if refusal is Refusal.UNCHECKED else []
    return voice.message(REFUSALS[refusal], buttons, time=pool.opens_at or "")
