"""Telling people which chats they have yet to join, or that Telegram cannot find them there."""

from collections.abc import Sequence
from functools import cached_property

from babel.lists import format_list

from bot.claims.links import claim_data
from bot.claims.refusing import Refuser, Words
from bot.claims.texts import answers, refusals
from bot.gates import texts
from bot.gates.invitations import Invitation, invitations, invitations_to
from bot.identity import deep_link
from bot.telegram.markup import Text
from bot.turns import Turn, press_answer, quietly
from bot.words.phrases import Phrase
from bot.words.values import Html, Value, as_html, locale_of
from bot.words.voice import Button, Voice
from pools.errors import Refusal
from pools.gates.rules import BOOST_OF
from pools.models import Pool


def link_to_bot(turn: Turn, pool: Pool) -> str:
    """It makes the same claim again in the private chat, where there is room to answer in full."""
    return deep_link(turn.bot_username, turn.request.slug or pool.link_name)


class GateRefuser(Refuser):
    @cached_property
    def _invitations(self) -> list[Invitation]:
        return invitations(self.pool)

    def word(self, turn: Turn, refusal: Refusal) -> Words:
        voice, request = turn.voice.about(self.pool), turn.request
        again = claim_data(self.pool, request.party, request)
        if refusal is not Refusal.NOT_MEMBER and not (
            refusal is Refusal.UNCHECKED and request.unseen
        ):
            return super().word(turn, refusal)
        if refusal is Refusal.UNCHECKED:
            return self._to_unseen(turn, voice, again)
        to_join = [check for check in request.missing if not check.startswith(BOOST_OF)]
        if request.missing and not to_join:
            return self._to_boost(turn, voice, again)
        missing = invitations_to(to_join, self._invitations) or self._invitations
        if not request.is_press:
            return None, where_to_join(voice, missing, again).params()
        pop_up, is_enough = _pop_up(voice, missing)
        if is_enough:
            return press_answer(pop_up), None
        if request.is_private:
            return press_answer(pop_up, alert=False), where_to_join(voice, missing, again).params()
        return press_answer(pop_up, url=link_to_bot(turn, self.pool)), None

    def _to_boost(self, turn: Turn, voice: Voice, again_data: str) -> Words:
        request, chat = turn.request, self._invitations[0]
        name = _listed(voice, [chat])
        if request.is_press and not request.is_private:
            pop_up = voice.plain(texts.NO_BOOST, chat=name)
            return press_answer(pop_up, url=link_to_bot(turn, self.pool)), None
        again = voice.button(refusals.AGAIN_BUTTON, again_data)
        buttons = [voice.link(texts.BOOST_BUTTON, chat.boost_url), again]
        return quietly(turn), voice.message(texts.NO_BOOST, buttons, chat=name).params()

    def _to_unseen(self, turn: Turn, voice: Voice, again_data: str) -> Words:
        """Telegram often finds a person only once they have written to the bot."""
        request, link = turn.request, link_to_bot(turn, self.pool)
        if link and not request.is_private:
            if request.is_press:
                return press_answer(url=link), None
            button = voice.link(answers.OPEN_BOT_BUTTON, link)
            return None, voice.message(texts.UNSEEN_IN_PUBLIC, [button]).params()
        unseen = invitations_to(request.unseen, self._invitations)
        chats = _listed(voice, unseen)
        if request.is_press:
            return press_answer(voice.plain(texts.UNSEEN, chats=chats)), None
        buttons = [*_join_buttons(voice, unseen), voice.button(refusals.AGAIN_BUTTON, again_data)]
        return None, voice.message(texts.UNSEEN, buttons, chats=chats).params()


def where_to_join(voice: Voice, missing: Sequence[Invitation], again_data: str) -> Text:
    buttons = [*_join_buttons(voice, missing), voice.button(refusals.AGAIN_BUTTON, again_data)]
    if len(missing) < 2:
        phrase, values = _join_one(missing)
        return voice.message(phrase, buttons, **values)
    lines = []
    for chat in missing:
        names = dict.fromkeys(filter(None, [_title(voice, chat), chat.name]))
        lines.append("• " + " ".join(as_html(name, voice.language) for name in names))
    return voice.message(texts.JOIN_ALL, buttons, chat_list=Html("\n".join(lines)))


def _pop_up(voice: Voice, missing: Sequence[Invitation]) -> tuple[str, bool]:
    """The pop-up's text, and whether it is enough. It has little room, and its links are dead."""
    needs_link = any(chat.url and not chat.username for chat in missing)
    if len(missing) < 2:
        phrase, values = _join_one(missing)
        return voice.plain(phrase, **values), not needs_link
    chats = _listed(voice, missing)
    text = voice.plain(texts.JOIN_ALL_BRIEFLY, chats=chats)
    is_whole = text == voice.message(texts.JOIN_ALL_BRIEFLY, chats=chats).text
    return text, is_whole and not needs_link


def _join_one(missing: Sequence[Invitation]) -> tuple[Phrase, dict[str, Value]]:
    name = next((chat.name or chat.url for chat in missing), "")
    return texts.NOT_MEMBER if name else refusals.NOT_MEMBER_UNNAMED, {"chat": name}


def _join_buttons(voice: Voice, chats: Sequence[Invitation]) -> list[Button]:
    def label(chat: Invitation) -> str:
        if len(chats) == 1:
            return voice.plain(texts.JOIN_BUTTON)
        return voice.plain(texts.JOIN_NAMED_BUTTON, chat=_title(voice, chat))

    return [{"text": label(chat), "url": chat.url} for chat in chats if chat.url]


def _title(voice: Voice, chat: Invitation) -> str:
    return chat.title or chat.name or voice.plain(texts.UNNAMED_CHAT)


def _listed(voice: Voice, chats: Sequence[Invitation]) -> str:
    names = [chat.name or voice.plain(texts.UNNAMED_CHAT) for chat in chats]
    return format_list(names, locale=locale_of(voice.language))
