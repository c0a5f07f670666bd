"""The commands that Telegram's apps list.

Telegram picks a menu by the app's language. Someone who has chosen another has one for their chat,
and so has an operator.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, Q, QuerySet
from django.utils import timezone

from bot.chat import texts
from bot.identity import profile
from bot.models import Attempt, Contact, Message
from bot.outbox import pacing
from bot.outbox.kinds import Handler
from bot.outbox.queue import enqueue
from bot.words import overrides
from bot.words.phrases import Phrase
from bot.words.voice import ENGLISH, Voice
from pools.kit.bots import of_this_bot
from pools.languages import spoken_language
from pools.models import Holder

MENU = {
    "pools": texts.MENU_POOLS,
    "mine": texts.MENU_MINE,
    "pass": texts.MENU_PASS,
    "help": texts.MENU_HELP,
    "language": texts.MENU_LANGUAGE,
    "stop": texts.MENU_STOP,
    "terms": texts.MENU_TERMS,
    "paysupport": texts.MENU_PAYSUPPORT,
    "privacy": texts.MENU_PRIVACY,
}
CALLS_AN_HOUR = 4
# Each returns, by holder id, the commands that a few people have besides.
FURTHER_COMMANDS: list[Callable[[], dict[int, dict[str, Phrase]]]] = []


def menu(language: str = ENGLISH, first: Mapping[str, Phrase] = {}) -> list[dict[str, str]]:
    phrases = {**first, **MENU}
    commands = {command: Voice(language).plain(phrase) for command, phrase in phrases.items()}
    return [{"command": command, "description": about} for command, about in commands.items()]


def by_app_language() -> dict[str, list[dict[str, str]]]:
    """Telegram knows a menu's language by two letters, and shows that of "" for any other."""
    menus = {language[:2]: menu(language) for language, _ in settings.LANGUAGES}
    return {"": menu(settings.DIBS_LANGUAGE), **menus}


def is_ours(commands: list[dict[str, str]]) -> bool:
    """Whether Dibs has set this list, in any release, language or wording."""
    return {"pools", "mine"} <= {entry["command"] for entry in commands} <= set(MENU)


class MenuHandler(Handler):
    def not_waiting(self) -> Q:
        return ~Q(kind=Message.Kind.MENU) | ~Q(Exists(pacing.menus_on_hold()))

    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        why = "The menu has been given back." if profile().menus_given_back else ""
        return {message.pk: why for message in messages}

    def update_params(self, messages: Sequence[Message]) -> None:
        known = Holder.objects.filter(key__in=[Holder.key_of(each.chat_id) for each in messages])
        holders, further = {each.telegram_id: each for each in known}, _further_commands()
        for message in messages:
            holder = holders.get(message.chat_id, Holder())
            own = further.get(holder.pk, {})
            # Without commands, the call takes the chat's own menu away.
            message.params = {"scope": {"type": "chat", "chat_id": message.chat_id}}
            if (own or spoken_language(holder.language)) and not settings.DIBS_FORWARD_URL:
                message.params["commands"] = menu(holder.reads, own)

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        return content


def update_chats(chat_ids: Iterable[int], wait: timedelta = timedelta()) -> None:
    """The language is looked up at departure, so the calls may go in any order and again."""
    if settings.DIBS_FORWARD_URL:
        # A chat's own menu would hide the other bot's, or replace the one that it set there.
        return
    _queue(chat_ids, timezone.now() + wait)


def redo_chats() -> None:
    """Take Dibs's menus out of the chats when another bot comes, and put them back when it goes."""
    _queue(chats_with_a_menu(), timezone.now())


def chats_with_a_menu() -> list[int]:
    contacts = Contact.objects.filter(of_this_bot())
    own = contacts.filter(~Q(holder__language="") | Q(pk__in=_further_commands()))
    return list(own.values_list("chat_id", flat=True))


def _further_commands() -> dict[int, dict[str, Phrase]]:
    return {pk: commands for find in FURTHER_COMMANDS for pk, commands in find().items()}


def _queue(chat_ids: Iterable[int], due_at: datetime) -> None:
    enqueue([Message(chat_id=each, kind=Message.Kind.MENU, due_at=due_at) for each in chat_ids])


def follow_choice(holder: Holder) -> None:
    """Telegram limits these calls for the whole bot, so one person's further ones share a call."""
    for chat_id in _reachable().filter(pk=holder.pk).values_list("chat_id", flat=True):
        hour = timezone.now().replace(minute=0, second=0, microsecond=0)
        earlier = Message.objects.filter(chat_id=chat_id, kind=Message.Kind.MENU)
        if earlier.filter(created_at__gte=hour).count() < CALLS_AN_HOUR:
            update_chats([chat_id])
        else:
            # By then every change of this hour has committed.
            last = Message(chat_id=chat_id, kind=Message.Kind.MENU, key=f"menu:{chat_id}:{hour}")
            last.due_at = hour + timedelta(hours=1, minutes=1)
            enqueue([last])


def follow_rewording(language_code: str) -> None:
    """For all who have chosen that language, once every sender has read the new words."""
    choosers = _reachable().filter(holder__language=spoken_language(language_code))
    wait = timedelta(seconds=overrides.FRESH_SECONDS)
    update_chats(choosers.values_list("chat_id", flat=True), wait)


def _reachable() -> QuerySet[Contact]:
    return Contact.objects.filter(of_this_bot(), blocked=False)
