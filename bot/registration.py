"""What Telegram knows of this bot: its name, its webhook and its menu."""

import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from bot.beside import menus as shared_menus
from bot.beside.kinds import kinds_to_ask
from bot.chat import menu
from bot.identity import bot_id, profile
from bot.inbox import reception
from bot.models import BotProfile
from bot.telegram.client import TelegramError, fetch
from bot.telegram.outcomes import Verdict
from pools.errors import Refused
from pools.kit import jobs

MAX_CONNECTIONS = 100  # The most that Telegram allows.
# How long intake trusts the name it has read, and how long it waits for one that it lacks.
USERNAME_SECONDS = 30.0
USERNAME_TIMEOUT = 2.0

_usernames: dict[int, tuple[float, str]] = {}


def own_username() -> str:
    """For intake. Telegram is asked only if nothing has ever stored the name; "" if that fails."""
    read_at, username = _usernames.get(bot_id(), (None, ""))
    if read_at is None or time.monotonic() - read_at > USERNAME_SECONDS:
        username = learn_username(USERNAME_TIMEOUT)
        _usernames[bot_id()] = (time.monotonic(), username)
    return username


def learn_username(wait: float) -> str:
    if not (username := profile().username):
        with suppress(TelegramError):
            username = _store(username=fetch("getMe", wait=wait)["username"]).username
    return username


@jobs.chore("webhook", every=3, needs_token=True)
def refresh_profile() -> BotProfile:
    """Store the bot's name and its webhook's state. A failure is stored too, and raised."""
    try:
        username, webhook = fetch("getMe")["username"], fetch("getWebhookInfo")
    except TelegramError as error:
        reception.note_unanswered_look(may_pass=error.outcome.verdict is not Verdict.UNAUTHORIZED)
        _store(error=error.outcome.error)
        raise
    reception.note_look(has_webhook=bool(webhook["url"]))
    return _store(username=username, webhook=webhook, checked_at=timezone.now(), error="")


def _store(**fields: Any) -> BotProfile:
    return BotProfile.objects.update_or_create(pk=bot_id(), defaults=fields)[0]


def webhook_url() -> str:
    return f"{settings.PUBLIC_URL}{reverse('webhook')}" if settings.PUBLIC_URL else ""


def register_webhook() -> None:
    if not webhook_url():
        raise Refused("PUBLIC_URL is not set, so there is no address for a webhook.")
    fetch(
        "setWebhook",
        url=webhook_url(),
        secret_token=settings.TELEGRAM_WEBHOOK_SECRET,
        allowed_updates=kinds_to_ask(fetch("getWebhookInfo") if settings.DIBS_FORWARD_URL else {}),
        max_connections=MAX_CONNECTIONS,
    )
    register_menu()
    refresh_profile()


def delete_webhook() -> None:
    """Updates that are waiting at Telegram stay there for the next poll."""
    fetch("deleteWebhook")
    refresh_profile()


def register_menu() -> None:
    if settings.DIBS_FORWARD_URL:
        known = profile()
        if known.menus and not known.shared_menus:
            menu.redo_chats()
        shared_menus.share(menu.by_app_language())
        return
    for code, commands in menu.by_app_language().items():
        _set_menu(code, commands)
    if profile().shared_menus:
        menu.redo_chats()
        _store(shared_menus={})


@jobs.chore("menu", every=5, needs_token=True)
def follow_menu() -> None:
    """Register again what an operator's words or an upgrade have changed."""
    known = profile()
    if not _is_set_up(known):
        return
    menus = menu.by_app_language()
    if not settings.DIBS_FORWARD_URL:
        for code, commands in menus.items():
            if known.menus.get(code) != commands:
                _set_menu(code, commands)
    elif known.menus != menus:
        register_menu()


@jobs.chore("shared menu", every=60, needs_token=True)
def follow_other_bots_menu() -> None:
    """Most bots set their menu whenever they start, which takes Dibs's commands out of it."""
    if settings.DIBS_FORWARD_URL and _is_set_up(profile()):
        register_menu()


def _is_set_up(known: BotProfile) -> bool:
    """Until Dibs has been set up to receive its updates, the bot may be another program's."""
    return bool(known.menus or (webhook_url() and known.webhook.get("url") == webhook_url()))


def _set_menu(code: str, commands: list[dict[str, str]]) -> None:
    is_new = profile().menus.get(code) != commands
    if is_new:
        _store(menus=profile().menus | {code: None})
    language: dict[str, Any] = {"language_code": code} if code else {}
    fetch("setMyCommands", commands=commands, **language)
    with transaction.atomic():
        _store(menus=profile().menus | {code: commands})
        if is_new and code:
            menu.follow_rewording(code)


def refuse_foreign_webhook(ours: str) -> None:
    """`ours` is "" for polling, which any webhook shuts out. The other bot's may be taken."""
    theirs = refresh_profile().webhook.get("url", "")
    if theirs not in ("", ours, settings.DIBS_FORWARD_URL):
        # The path is left out: many bots keep their token in it.
        origin = "/".join(theirs.split("/")[:3]).rpartition("@")[2]
        raise Refused(
            f"This bot's updates go to a webhook at {origin}. "
            "To take them away from it, add --take-over."
        )
