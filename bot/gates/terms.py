"""Who can take part in a pool, as its post and a ticket's card say it."""

from html import escape

from bot.gates import texts
from bot.gates.invitations import Invitation, invitations
from bot.words.values import Html, as_html
from bot.words.voice import Button, Voice, cut
from pools.gates.rules import Rule
from pools.models import Pool

# Ten of them must leave room in a photo's caption.
MAX_NAME = 33
_LINES = {
    Rule.USERNAME: texts.NEEDS_USERNAME,
    Rule.PREMIUM: texts.NEEDS_PREMIUM,
    Rule.BOOST: texts.NEEDS_BOOST,
    Rule.CHALLENGE: texts.NEEDS_CHALLENGE,
}


def chat_lines(voice: Voice, pool: Pool, *, with_links: bool = False) -> list[Html]:
    """The required chats. Without buttons, a chat that has no username needs a link on its name."""
    if not pool.required_chats:
        return []

    def named(chat: Invitation) -> str:
        name = as_html(_name(voice, chat), voice.language)
        is_linked = with_links and chat.url and not chat.username
        return f'<a href="{escape(chat.url)}">{name}</a>' if is_linked else name

    names = ", ".join(dict.fromkeys(map(named, invitations(pool))))
    members = Html(f"{voice.line(texts.MEMBERS_OF).source} {names}")
    return [members] if pool.kind.first_come else [members, voice.line(texts.CHECKED_AGAIN)]


def rule_lines(voice: Voice, pool: Pool) -> list[Html]:
    is_boosted = Rule.BOOST in pool.entry_rules and pool.required_chats
    chat = _name(voice, invitations(pool)[0]) if is_boosted else ""
    return [
        voice.line(line, chat=chat) for rule, line in _LINES.items() if rule in pool.entry_rules
    ]


def join_buttons(voice: Voice, pool: Pool) -> list[Button]:
    chats = invitations(pool) if pool.required_chats else []
    return [
        {"text": voice.plain(texts.JOIN_NAMED_BUTTON, chat=_name(voice, chat)), "url": chat.url}
        for chat in chats
        if chat.url
    ]


def _name(voice: Voice, chat: Invitation) -> str:
    return cut(chat.name, MAX_NAME) or voice.plain(texts.UNNAMED_CHAT)
