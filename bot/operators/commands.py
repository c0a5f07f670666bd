"""The commands that an operator's menu and /help list, which follow their role."""

from django.contrib.auth.models import User

from bot.chat import menu
from bot.operators import access, linking
from bot.operators import texts as words
from bot.operators.models import OperatorLink
from bot.words.phrases import Phrase
from bot.words.values import Html, isolate_commands
from bot.words.voice import Voice

# Each command, with the deed that it needs and the words that say what it does.
COMMANDS = {
    "new": ("new", words.MENU_NEW),
    "manage": ("counts", words.MENU_MANAGE),
    "notices": ("counts", words.MENU_NOTICES),
    "login": ("login", words.MENU_LOGIN),
}


def commands_of(user: User) -> dict[str, Phrase]:
    return {name: about for name, (deed, about) in COMMANDS.items() if access.may(user, deed)}


def listing(voice: Voice, user: User) -> Html:
    commands = commands_of(user) | {"unlink": words.MENU_UNLINK}
    lines = (
        f"{isolate_commands(f'/{name}', voice.language)} – {voice.line(about).source}"
        for name, about in commands.items()
    )
    return Html("\n".join(lines))


def menus() -> dict[int, dict[str, Phrase]]:
    current = filter(linking.is_current, OperatorLink.objects.select_related("user__access"))
    return {link.holder_id: commands_of(link.user) for link in current if link.holder_id}


def follow_role(link: OperatorLink, chat_id: int) -> None:
    """Queue a new menu for their chat, if it lacks one or their role has changed."""
    if link.menu != (names := " ".join(commands_of(link.user))):
        OperatorLink.objects.filter(pk=link.pk).update(menu=names)
        menu.update_chats([chat_id])
