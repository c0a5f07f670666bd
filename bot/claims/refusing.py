"""Telling people why they got nothing, and which chats they have yet to join."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from babel.lists import format_list

from bot.claims.links import claim_data
from bot.claims.texts import links, parties, refusals
from bot.events import texts as events
from bot.gates.invitations import Invitation, invitations, invitations_to
from bot.identity import deep_link
from bot.telegram.markup import Text
from bot.turns import Response, Turn, press_answer
from bot.words.phrases import Phrase
from bot.words.values import Html, Value, as_html, locale_of
from bot.words.voice import Voice
from pools.errors import Refusal
from pools.models import Pool

REFUSALS = {
    Refusal.SOLD_OUT: refusals.SOLD_OUT,
    Refusal.NOT_OPEN: refusals.NOT_OPEN,
    Refusal.NO_STOCK: refusals.NO_STOCK,
    Refusal.CLOSED: refusals.CLOSED,
    Refusal.CALLED_OFF: refusals.CALLED_OFF,
    Refusal.PAUSED: refusals.PAUSED,
    Refusal.BANNED: refusals.BANNED,
    Refusal.HAD_CODE: refusals.HAD_CODE,
    Refusal.NOT_MEMBER: refusals.NOT_MEMBER,
    Refusal.UNCHECKED: refusals.UNCHECKED,
    Refusal.CODE_SEEN: refusals.CODE_SEEN,
    Refusal.PAID: refusals.PAID,
    Refusal.TOO_LATE: events.TOO_LATE,
    Refusal.CHECKED_IN: refusals.CHECKED_IN,
    Refusal.OTHERS_WAIT: parties.OTHERS_WAIT,
    Refusal.PARTY_PRICED: parties.PRICED,
    Refusal.NEEDS_LINK: links.NEEDED,
    Refusal.LINK_USED: links.USED,
    Refusal.LINK_EXPIRED: links.EXPIRED,
    Refusal.NO_CLAIM: refusals.NO_CLAIM,
    Refusal.SEALED: refusals.SEALED,
}

# The answer to a press, and the content of a reply. Either may be None.
Words = tuple[dict[str, Any] | None, dict[str, Any] | None]


class Refuser:
    """For one pool and one batch. Most of a crowd is refused in the same words, rendered once."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._worded: dict[tuple[object, ...], Words] = {}

    def refuse(self, turn: Turn, refusal: Refusal) -> Response:
        request = turn.request
        asked = (request.slug, request.party, request.missing, request.is_press, request.is_private)
        key = (refusal, *asked, turn.holder.reads)
        if key not in self._worded:
            self._worded[key] = self._word(turn, refusal)
        answer, reply = self._worded[key]
        replies = [turn.reply(reply)] if reply else []
        return Response(f"{self._pool.slug}: {refusal}", replies, answer)

    @cached_property
    def _invitations(self) -> list[Invitation]:
        return invitations(self._pool)

    def _word(self, turn: Turn, refusal: Refusal) -> Words:
        pool, voice, request = self._pool, turn.voice.about(self._pool), turn.request
        again = claim_data(pool, request.party, request)
        if refusal is not Refusal.NOT_MEMBER:
            if request.is_press:
                return press_answer(voice.plain(REFUSALS[refusal], time=pool.opens_at or "")), None
            return None, refusal_text(voice, pool, refusal, again).params()
        missing = invitations_to(request.missing, self._invitations) or self._invitations
        if not request.is_press:
            return None, _where_to_join(voice, missing, again).params()
        pop_up, is_enough = _pop_up(voice, missing)
        if is_enough:
            return press_answer(pop_up), None
        if request.is_private:
            return press_answer(pop_up, alert=False), _where_to_join(voice, missing, again).params()
        # The link claims again, and so is answered in full.
        return press_answer(
            pop_up, url=deep_link(turn.bot_username, request.slug or pool.slug)
        ), None


def refusal_text(voice: Voice, pool: Pool, refusal: Refusal, again: str = "") -> Text:
    """As a message. `again` is the data of a button that asks for the same once more."""
    again = again or claim_data(pool)
    if refusal is Refusal.NOT_MEMBER:
        return _where_to_join(voice, invitations(pool), again)
    buttons = [voice.button(refusals.AGAIN_BUTTON, again)] if refusal is Refusal.UNCHECKED else []
    return voice.message(REFUSALS[refusal], buttons, time=pool.opens_at or "")


def _where_to_join(voice: Voice, missing: Sequence[Invitation], again_data: str) -> Text:
    again = voice.button(refusals.AGAIN_BUTTON, again_data)
    if len(missing) < 2:
        phrase, values = _join_one(missing)
        joins = [voice.link(refusals.JOIN_BUTTON, each.url) for each in missing if each.url]
        return voice.message(phrase, [*joins, again], **values)
    lines, joins = [], []
    for chat in missing:
        label = chat.title or chat.name or voice.plain(refusals.UNNAMED_CHAT)
        names = dict.fromkeys([label, chat.name or label])
        lines.append("• " + " ".join(as_html(name, voice.language) for name in names))
        if chat.url:
            text = voice.plain(refusals.JOIN_NAMED_BUTTON, chat=label)
            joins.append({"text": text, "url": chat.url})
    return voice.message(refusals.JOIN_ALL, [*joins, again], chat_list=Html("\n".join(lines)))


def _pop_up(voice: Voice, missing: Sequence[Invitation]) -> tuple[str, bool]:
    """Its text, and whether that will do: it has little room, and no link in it can be pressed."""
    needs_link = any(chat.url and not chat.username for chat in missing)
    if len(missing) < 2:
        phrase, values = _join_one(missing)
        return voice.plain(phrase, **values), not needs_link
    names = [chat.name or voice.plain(refusals.UNNAMED_CHAT) for chat in missing]
    chats = format_list(names, locale=locale_of(voice.language))
    text = voice.plain(refusals.JOIN_ALL_BRIEFLY, chats=chats)
    is_whole = text == voice.message(refusals.JOIN_ALL_BRIEFLY, chats=chats).text
    return text, is_whole and not needs_link


def _join_one(missing: Sequence[Invitation]) -> tuple[Phrase, dict[str, Value]]:
    name = next((chat.name or chat.url for chat in missing), "")
    return refusals.NOT_MEMBER if name else refusals.NOT_MEMBER_UNNAMED, {"chat": name}
