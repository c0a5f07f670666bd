"""The command menu that another program had set on this bot, and giving it back."""

from typing import Any

from bot.beside.menus import EVERYWHERE, IN_PRIVATE, Menu
from bot.chat import menu
from bot.identity import bot_id, profile
from bot.models import BotProfile
from bot.telegram.client import TelegramError, fetch
from pools.errors import Refused


def not_ours(known: BotProfile, current: Menu, code: str, scope: str = EVERYWHERE) -> Menu:
    """What another program has put into one of Telegram's lists."""
    note = known.shared_menus.get(f"{scope}:{code}")
    if note and current in note["given"]:
        return list(note["theirs"])
    return [] if menu.is_ours(current) else current


def give_back() -> int:
    """Take Dibs's commands out of every list, and return how many earlier lists are back.

    A list that the other program has set since is left alone, so it is safe to run this again.
    """
    BotProfile.objects.update_or_create(pk=bot_id(), defaults={"menus_given_back": True})
    known, restored = profile(), 0
    try:
        for code in menu.by_app_language():
            for scope in (EVERYWHERE, IN_PRIVATE):
                where: dict[str, Any] = {"scope": {"type": scope}, "language_code": code}
                current = fetch("getMyCommands", **where)
                if (theirs := not_ours(known, current, code, scope)) == current:
                    continue
                if scope == EVERYWHERE:
                    theirs = theirs or known.earlier_menus.get(code, [])
                if theirs:
                    fetch("setMyCommands", commands=theirs, **where)
                    restored += 1
                else:
                    fetch("deleteMyCommands", **where)
        for chat_id in menu.chats_with_a_menu():
            _remove_from_chat(chat_id)
    except TelegramError as error:
        if not (seconds := error.outcome.retry_after):
            raise
        raise Refused(
            f"Telegram wants no more changes of menus for {seconds:,} seconds. "
            "Run this again after that: it goes on where it has stopped."
        ) from None
    BotProfile.objects.filter(pk=bot_id()).update(menus={}, shared_menus={}, earlier_menus={})
    return restored


def _remove_from_chat(chat_id: int) -> None:
    scope = {"type": "chat", "chat_id": chat_id}
    try:
        if menu.is_ours(fetch("getMyCommands", scope=scope)):
            fetch("deleteMyCommands", scope=scope)
    except TelegramError as error:
        # A refusal means that the chat is gone, and its menu with it.
        if not error.outcome.is_answer:
            raise
