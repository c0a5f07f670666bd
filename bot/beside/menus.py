"""One command menu for two bots. The other's commands come first, and stay its own.

`BotProfile.shared_menus` has, for each of Telegram's lists, what the other bot had in it (`theirs`)
and the last lists that Dibs gave (`given`). Any other list is the other bot's doing.
"""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from bot.identity import bot_id, profile
from bot.models import BotProfile
from bot.telegram.client import fetch

Menu = list[dict[str, str]]

MAX_COMMANDS = 100  # The most that Telegram takes.
# Where the second has a list, private chats do not show the first's.
EVERYWHERE, IN_PRIVATE = "default", "all_private_chats"


def commands_of_the_other_bot() -> set[str]:
    lists = profile().shared_menus.values()
    listed = {entry["command"] for each in lists for entry in each["theirs"]}
    return listed | set(settings.DIBS_FORWARD_COMMANDS)


def share(ours: Mapping[str, Menu]) -> None:
    """Add Dibs's menus, by language and with "" first, to those that Telegram has."""
    known = profile()
    # From before the bot was shared, or from before a rewording.
    earlier = [entry for menu in known.menus.values() for entry in menu or ()]
    own_entries = [*earlier, *(entry for menu in ours.values() for entry in menu)]
    notes, changes = {}, []
    for scope in (EVERYWHERE, IN_PRIVATE):
        fallback: Menu = []
        for code, menu in ours.items():
            where: dict[str, Any] = {"scope": {"type": scope}, "language_code": code}
            current = fetch("getMyCommands", **where)
            note = known.shared_menus.get(f"{scope}:{code}", {"theirs": [], "given": []})
            if current in note["given"]:
                theirs = note["theirs"]
            else:
                theirs = [entry for entry in current if entry not in own_entries]
            fallback = fallback if code else theirs
            # A language's list hides the general one, so it has to repeat that.
            shown = theirs or fallback
            wanted = _merged(shown, menu) if shown or scope == EVERYWHERE else []
            notes[f"{scope}:{code}"] = {"theirs": theirs, "given": [current, wanted]}
            changes += [{**where, "commands": wanted}] if wanted != current else []
    # First, so that whichever call fails, the next look can tell whose each list is.
    _store(shared_menus=notes)
    for change in changes:
        fetch("setMyCommands", **change)
    settled = {key: {**note, "given": note["given"][1:]} for key, note in notes.items()}
    _store(shared_menus=settled, menus=dict(ours))


def _merged(theirs: Menu, ours: Menu) -> Menu:
    taken = {entry["command"] for entry in theirs} | set(settings.DIBS_FORWARD_COMMANDS)
    return [*theirs, *(entry for entry in ours if entry["command"] not in taken)][:MAX_COMMANDS]


def _store(**fields: Any) -> None:
    BotProfile.objects.update_or_create(pk=bot_id(), defaults=fields)
