"""Whether the other bot takes what Dibs hands on."""

import json
import secrets
from http import HTTPStatus
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError

from bot.beside.menus import commands_of_the_other_bot
from bot.chat import menu
from bot.models import SeenUpdate
from bot.routing import ROUTES

WAIT = 10.0


def check_other_bot() -> str:
    if not settings.DIBS_FORWARD_URL:
        return "DIBS_FORWARD_URL is not set, so Dibs has the bot to itself."
    # Loading aiohttp takes a fifth of a command's time.
    from bot.beside.wire import hand_over

    # Of no kind, so that no handler acts on it. Telegram's own ids are far higher.
    probe_id = 1 + secrets.randbelow(1_000_000)
    handover = hand_over(json.dumps({"update_id": probe_id}).encode(), WAIT).result()
    # The host alone: many bots keep their token in the path.
    where = urlsplit(settings.DIBS_FORWARD_URL).netloc.rpartition("@")[2]
    if handover.error:
        advice = "Start it with its webhook server, or correct DIBS_FORWARD_URL."
        if handover.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            advice = "Set DIBS_FORWARD_SECRET to its secret token, and let it accept this machine."
        raise CommandError(f"The other bot at {where} takes no update. {handover.error} {advice}")
    if SeenUpdate.objects.filter(update_id=probe_id, kind="empty").delete()[0]:
        raise CommandError("DIBS_FORWARD_URL leads back to Dibs. Give the other bot's own address.")
    return f"The bot at {where} takes updates.{_commands_in_common()}"


def _commands_in_common() -> str:
    ours = {name[1:] for name in ROUTES if name.startswith("/")} | set(menu.MENU)
    both = sorted(ours & commands_of_the_other_bot() - {"start", "stop"})
    return f" Of Dibs's commands, it gets /{', /'.join(both)}." if both else ""
