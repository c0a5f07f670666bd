"""The commands that Telegram's apps list."""

from contextlib import suppress

from bot import wording
from bot.telegram.markup import MarkupError
from bot.words.texts import chat
from bot.words.voice import ENGLISH, Voice

MENU = {
    "pools": chat.MENU_POOLS,
    "mine": chat.MENU_MINE,
    "help": chat.MENU_HELP,
    "language": chat.MENU_LANGUAGE,
    "stop": chat.MENU_STOP,
    "terms": chat.MENU_TERMS,
    "paysupport": chat.MENU_PAYSUPPORT,
}


def menu(language: str = ENGLISH) -> list[dict[str, str]]:
    commands = {command: Voice(language).plain(phrase) for command, phrase in MENU.items()}
    # The file is empty unless an operator has added a command of their own.
    with suppress(MarkupError):
        lines = wording.render_template("menu").text.splitlines()
        commands |= dict(line.split(" ", 1) for line in lines if line)
    return [{"command": command, "description": about} for command, about in commands.items()]
