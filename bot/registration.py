"""What Telegram knows of this bot: its name, its webhook and its menu."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from bot.beside import menus as shared_menus
from bot.beside.kinds import kinds_to_ask
from bot.chat import earlier_menu, menu
from bot.identity import bot_id, profile
from bot.inbox import reception
from bot.models import BotProfile, Reception, SeenUpdate
from bot.outbox import pacing
from bot.telegram.client import TelegramError, fetch
from bot.telegram.outcomes import Verdict
from pools.errors import Refused
from pools.kit import jobs
from pools.kit.caching import TimedCache
from pools.models import Claim, Pool

logger = logging.getLogger(__name__)

MAX_CONNECTIONS = 100  # The most that Telegram allows.
# How long intake trusts the name it has read, and how long it waits for one that it lacks.
USERNAME_SECONDS = 30.0
USERNAME_TIMEOUT = 2.0
# A poller notes every two seconds that it is at work.
POLLER_SILENT = timedelta(seconds=3)
# With nothing at stake, the webhook is asked about only once the last look is this old.
LOOK_AT_REST = timedelta(seconds=9)
# An update or an opening counts as something at stake for this long.
BUSY_FOR = timedelta(minutes=5)

_usernames = TimedCache[str](USERNAME_SECONDS)


def own_username() -> str:
    """For intake. Telegram is asked only if nothing has ever stored the name; "" if that fails."""
    return _usernames.get(lambda: learn_username(USERNAME_TIMEOUT), bot_id())


def learn_username(wait: float) -> str:
    if not (username := profile().username):
        with suppress(TelegramError):
            username = _store(username=fetch("getMe", wait=wait)["username"]).username
    return username


def _reasons_to_look(now: datetime) -> list[QuerySet[Any]]:
    """A poller that is at work hears of a webhook or a refused token by itself.

    Otherwise only a look can tell, and it is made at the chore's full pace while a broken way in
    would cost somebody something: they have a deadline, or people have been writing.
    """
    notes = Reception.objects.filter(pk=bot_id())
    unpolled = notes.exclude(polled_at__gt=now - POLLER_SILENT, no_webhook_since__isnull=False)
    at_stake = (
        Exists(Claim.objects.filter(state__in=Claim.TIMED))
        | Exists(SeenUpdate.objects.filter(received_at__gt=now - BUSY_FOR))
        | Exists(Pool.objects.filter(opens_at__range=(now - BUSY_FOR, now + BUSY_FOR)))
        | Exists(BotProfile.objects.filter(pk=bot_id(), webhook__pending_update_count__gt=0))
    )
    is_due = Q(no_webhook_since__isnull=False) | Q(looked_at__lt=now - LOOK_AT_REST) | at_stake
    return [notes.exclude(unanswered_since=None), unpolled.filter(is_due)]


@jobs.chore("webhook", every=3, needs_token=True, wakes_for=_reasons_to_look)
def _look_at_webhook() -> None:
    known, now = profile(), timezone.now()
    # The name is asked for in the first look of each minute.
    is_fresh = known.checked_at and f"{known.checked_at:%F %R}" == f"{now:%F %R}"
    refresh_profile(known.username if is_fresh and not known.error else "")


def refresh_profile(username: str = "") -> BotProfile:
    """Store the bot's name and its webhook's state. A failure is stored too, and raised."""
    try:
        username, webhook = username or fetch("getMe")["username"], fetch("getWebhookInfo")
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
    """For a start. Each list is compared with Telegram's, which another program may have set."""
    # From now on `follow_menu` makes up for whatever a flood wait leaves undone.
    _store(menus_given_back=False, menus=profile().menus or {"": None})
    _update_menus(compare_all=True)


def _menu_is_outdated() -> bool:
    known = profile()
    is_unshared = known.shared_menus and not settings.DIBS_FORWARD_URL
    return _is_set_up(known) and bool(known.menus != menu.by_app_language() or is_unshared)


@jobs.chore("menu", every=5, needs_token=True, wakes_for=lambda now: [_menu_is_outdated])
def follow_menu() -> None:
    """Register again what an operator's words or an upgrade have changed."""
    if _menu_is_outdated():
        _update_menus(compare_all=False)


@jobs.chore("shared menu", every=60, needs_token=True)
def follow_other_bots_menu() -> None:
    """Most bots set their menu whenever they start, which takes Dibs's commands out of it."""
    if settings.DIBS_FORWARD_URL and _is_set_up(profile()):
        _update_menus(compare_all=True)


def _is_set_up(known: BotProfile) -> bool:
    """Until Dibs has been set up to receive its updates, the bot may be another program's."""
    has_webhook = webhook_url() and known.webhook.get("url") == webhook_url()
    return bool(known.menus or has_webhook) and not known.menus_given_back


def _update_menus(*, compare_all: bool) -> None:
    """The bot works without its menu, so a flood wait only puts this off."""
    if pacing.menus_on_hold().exists():
        return
    known, menus = profile(), menu.by_app_language()
    try:
        if settings.DIBS_FORWARD_URL:
            if any(known.menus.values()) and not known.shared_menus:
                menu.redo_chats()
            shared_menus.share(menus)
            return
        for code, commands in menus.items():
            if compare_all or known.shared_menus or known.menus.get(code) != commands:
                _set_menu(code, commands)
    except TelegramError as error:
        if not error.outcome.retry_after:
            raise
        logger.warning("The command menu waits for %s s.", error.outcome.retry_after)
        pacing.hold_menus(error.outcome)
        return
    if known.shared_menus:
        menu.redo_chats()
    _store(shared_menus={}, menus=menus)


def _set_menu(code: str, commands: list[dict[str, str]]) -> None:
    known = profile()
    language: dict[str, Any] = {"language_code": code} if code else {}
    if (current := fetch("getMyCommands", **language)) != commands:
        # Stored before the call, which may take effect although it fails.
        earlier = known.earlier_menus
        if theirs := earlier_menu.not_ours(known, current, code):
            logger.warning("The bot had a menu of its own. `dibs restoremenu` gives it back.")
            earlier = earlier | {code: theirs}
        _store(menus=known.menus | {code: None}, earlier_menus=earlier)
        fetch("setMyCommands", commands=commands, **language)
    with transaction.atomic():
        _store(menus=profile().menus | {code: commands})
        if code and known.menus.get(code) != commands:
            menu.follow_rewording(code)


def refuse_foreign_webhook(ours: str) -> None:
    """`ours` is "" for polling. The webhook of a bot that Dibs forwards to may be taken over."""
    theirs = refresh_profile().webhook.get("url", "")
    if theirs not in ("", ours, settings.DIBS_FORWARD_URL):
        # The path is left out: many bots keep their token in it.
        origin = "/".join(theirs.split("/")[:3]).rpartition("@")[2]
        raise Refused(
            f"This bot's updates go to a webhook at {origin}. "
            "To take them away from it, add --take-over."
        )
