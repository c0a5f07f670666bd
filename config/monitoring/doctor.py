"""Checks of the set-up. Each returns what it found, or raises with the way to mend it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import psycopg
from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks
from django.core.management import CommandError
from django.db import DatabaseError, connection

from bot import registration
from bot.channels.causes import cure_for_check, cure_for_post
from bot.channels.lookup import look_up, obstacles_to_posting, standing_in
from bot.gates.models import Gate
from bot.gates.watching import refresh_gates
from bot.posts.models import Post
from bot.posts.rights import chats_in_trouble
from bot.telegram import proxies
from bot.telegram.client import TelegramError, fetch, submit
from bot.telegram.outcomes import Verdict
from bot.telegram.updates import KINDS
from config.console.factor import devices
from config.database.base import with_advice
from config.deployment import agreement, backups, dumping, readiness
from config.monitoring.beacon import keys_awaited, require_beacon
from config.monitoring.figures import read_figures
from config.monitoring.otherbot import check_other_bot
from config.monitoring.warnings import RECENT_WEBHOOK_ERROR
from pools.draws import quicknet
from pools.errors import Refused
from pools.models import Pool


class Doubt(Exception):
    """A check found something that is worth mending, although Dibs works as it is."""


@dataclass(frozen=True)
class Finding:
    check: str
    # "you" asks the operator to act.
    verdict: Literal["ok", "warn", "FAIL", "skip", "you"]
    text: str


def _settings() -> str:
    found = checks.run_checks(include_deployment_checks=settings.PUBLIC_URL.startswith("https"))
    heard = [m for m in found if m.is_serious(checks.WARNING) and not m.is_silenced()]
    text = " ".join(f"({m.id}) {m.msg} {m.hint or ''}".strip() for m in heard)
    if any(message.is_serious() for message in heard):
        raise CommandError(text)
    if heard:
        raise Doubt(text)
    return "Django's system checks pass."


def _database() -> str:
    try:
        if connection.vendor == "sqlite":
            connection.introspection.table_names()
            return f"SQLite, in {connection.settings_dict['NAME']}."
        # This connects directly, because the pool would say only that it has waited.
        with psycopg.connect(**connection.get_connection_params()) as direct:
            direct.execute("SELECT 1")
    except (DatabaseError, psycopg.Error) as error:
        raise CommandError(
            f"{with_advice(str(error))}. "
            "Start the database, or correct DATABASE_URL or DIBS_DATA_DIR."
        ) from None
    return "PostgreSQL answers."


def _migrations() -> str:
    readiness.require_own_schema()
    return "All are applied."


def _secrets() -> str:
    agreement.require_agreement(*agreement.SECRETS)
    return "This process agrees with the database."


def _logins() -> str:
    accounts = User.objects.filter(is_active=True, is_staff=True)
    bare = accounts.exclude(pk__in=devices.authenticators().values("user")).count()
    found = f"Accounts without a second factor: {bare} of {accounts.count()}."
    if bare and settings.PUBLIC_URL.startswith("https"):
        advice = "Have them log in" if settings.REQUIRE_2FA else "Set DIBS_REQUIRE_2FA=true"
        raise Doubt(f"{found} {advice}, which makes each set one up.")
    return found


def _broker() -> str:
    if not settings.CELERY_BROKER_URL:
        return "None is set, and `dibs up` and `dibs work` need none."
    from config.celery import app

    with app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except Exception as error:
            advice = "Start Redis, or correct CELERY_BROKER_URL."
            raise CommandError(f"{_cause(error)}. {advice}") from None
    return "Redis answers."


def _workers() -> str:
    if not read_figures().worker_is_alive:
        celery = "`celery -A config worker` and `celery -A config beat`"
        start = celery if settings.CELERY_BROKER_URL else "`dibs up` or `dibs work`"
        raise CommandError(f"None was seen in the last minute, so nothing is sent. Start {start}.")
    return "One was seen in the last minute."


def _backups() -> str:
    readiness.require_no_backup()
    if not settings.BACKUP_DIR:
        return "DIBS_BACKUP_DIR is none, so Dibs makes none by itself."
    backups.require_folder()
    if connection.vendor == "postgresql":
        client, (server, *_) = dumping.client_version(), connection.get_database_version()
        advice = f"pg_dump is version {client}. Install that of the server, {server}."
        if client < server:
            raise CommandError(advice)
        dumping.try_pg_dump()
        if client > server:
            raise Doubt(f"{advice} A newer one's dumps may not restore there.")
    last = backups.last_made_at()
    made = f"The last is of {last:%Y-%m-%d %H:%M} UTC." if last else "None has been made yet."
    return f"They go to {settings.BACKUP_DIR}. {made}"


def _proxy() -> str:
    if not (proxy := settings.TELEGRAM_PROXY_URL):
        return "None is used to reach Telegram."
    outcome = submit("getMe", {}, timeout=15).result()
    if outcome.status is None:
        raise CommandError(
            f"{outcome.error.rstrip('.')}. Check the address and login in TELEGRAM_PROXY_URL, or "
            "without it in HTTPS_PROXY or ALL_PROXY, and that the proxy allows a tunnel to "
            "TELEGRAM_API_URL."
        )
    return f"Telegram answers through {proxies.address(proxy)}."


def _token() -> str:
    if not settings.TELEGRAM_BOT_TOKEN:
        raise CommandError("Get a token from @BotFather, and set TELEGRAM_BOT_TOKEN.")
    try:
        return f"The bot is @{fetch('getMe')['username']}."
    except TelegramError as error:
        advice = (
            "Get the current token from @BotFather, and set TELEGRAM_BOT_TOKEN."
            if error.outcome.verdict is Verdict.UNAUTHORIZED
            else "Check the network and TELEGRAM_API_URL. If Telegram is blocked here, set "
            "TELEGRAM_PROXY_URL."
        )
        raise CommandError(f"{error}. {advice}") from None


def _webhook() -> str:
    info, ours = fetch("getWebhookInfo"), registration.webhook_url()
    if not ours:
        if info["url"]:
            raise CommandError(
                "One is registered, which shuts polling out. Set PUBLIC_URL if it is this "
                "deployment's, or else run `dibs setwebhook --delete`."
            )
        return "None is registered and PUBLIC_URL is not set, so updates come by polling."
    if info["url"] != ours:
        # The other address is not shown, because many bots keep their token in it.
        found = "Updates go to another address" if info["url"] else "None is registered"
        raise CommandError(f"{found}. Run `dibs setwebhook`.")
    if missing := sorted(set(KINDS) - set(info.get("allowed_updates", KINDS))):
        raise CommandError(f"Telegram leaves out {', '.join(missing)}. Run `dibs setwebhook`.")
    if time.time() - info.get("last_error_date", 0) < RECENT_WEBHOOK_ERROR.total_seconds():
        error, pending = info.get("last_error_message", ""), info["pending_update_count"]
        advice = (
            "It has another secret: run `dibs setwebhook`."
            if "403" in error
            else "Check the DNS name, the proxy, its certificate and the web server."
        )
        problem = CommandError if pending else Doubt
        raise problem(f"Telegram says “{error}”, and holds {pending:,} updates. {advice}")
    return f"Updates go to {ours}"


def _channels() -> str:
    refresh_gates()
    gates, chats = Gate.objects.filter(inspected=True).order_by("chat"), _chats_with_posts()
    problems = [
        f"The bot cannot check who is in {gate.chat}: {gate.trouble.rstrip('.')}. "
        f"{cure_for_check(gate.trouble)}"
        for gate in gates
        if gate.trouble
    ]
    problems += [
        f"The bot cannot post in {chat}. {cure_for_post(obstacle)}"
        for chat, obstacle in chats_in_trouble().items()
    ]
    if problems:
        raise CommandError(" ".join(problems))
    return f"Required chats: {len(gates)}. Chats with posts: {len(chats)}."


def _privacy() -> str:
    me = fetch("getMe")
    if me.get("can_read_all_group_messages"):
        return "Privacy mode is off, so the bot hears every command in groups that it joined since."
    groups = [
        chat for chat in map(look_up, map(str, _chats_with_posts())) if chat.type != "channel"
    ]
    # An admin hears everything, whatever the mode.
    unheard = [g.name for g in groups if standing_in(g, me["id"])["status"] != "administrator"]
    if unheard:
        raise Doubt(
            f"Privacy mode is on, so in {', '.join(unheard)} a bare /claim may not reach the bot. "
            f"Buttons and /claim@{me['username']} do. To hear every command, make the bot an admin "
            "there, or send /setprivacy to @BotFather, disable it, and remove and add the bot."
        )
    return "Privacy mode is on, and hides no command where a pool is posted."


def _alerts() -> str:
    if not (chat := settings.ALERT_CHAT):
        return "DIBS_ALERT_CHAT is not set, so no warning goes to a chat."
    if obstacle := _obstacle_to_writing(chat):
        raise CommandError(
            f"Warnings cannot go to {chat}: {obstacle.rstrip('.')}. Add the bot to that chat and "
            "let it post, or start the bot if the chat is a person's, or correct DIBS_ALERT_CHAT."
        )
    return f"Warnings go to {chat}."


def _chats_with_posts() -> list[int]:
    posts = Post.objects.filter(pool__in=Pool.objects.unclosed(), given_up_by="")
    return sorted(set(posts.values_list("chat_id", flat=True)))


def _obstacle_to_writing(named: str) -> str:
    try:
        chat = look_up(named)
        return "" if chat.type == "private" else obstacles_to_posting(chat)[False]
    except TelegramError as error:
        if error.outcome.verdict is not Verdict.REFUSED:
            raise
        return error.outcome.error


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def _beacon() -> str:
    if not (keys := keys_awaited()):
        return "No draw is pending, so it was not asked."
    for key in sorted(keys):
        require_beacon(key)
    if keys != {quicknet.PUBLIC_KEY}:
        raise Doubt("DIBS_BEACON_KEY is not quicknet's, so draws are tests and prove nothing.")
    return "A relay of drand gives valid rounds."


# Each check, and those that must pass before it can tell anything.
CHECKS: dict[str, tuple[Callable[[], str], tuple[str, ...]]] = {
    "settings": (_settings, ()),
    "database": (_database, ()),
    "migrations": (_migrations, ("database",)),
    "secrets": (_secrets, ("database", "migrations")),
    "broker": (_broker, ()),
    "workers": (_workers, ("database", "migrations")),
    "backups": (_backups, ("database", "migrations")),
    "proxy": (_proxy, ()),
    "token": (_token, ("proxy",)),
    "webhook": (_webhook, ("proxy", "token")),
    "forward": (check_other_bot, ("database", "migrations")),
    "channels": (_channels, ("database", "migrations", "proxy", "token")),
    "privacy": (_privacy, ("database", "migrations", "proxy", "token", "channels")),
    "beacon": (_beacon, ("database", "migrations")),
    "alerts": (_alerts, ("database", "migrations", "proxy", "token")),
    "logins": (_logins, ("database", "migrations")),
}


def examine(names: Sequence[str]) -> Iterator[Finding]:
    """Run these checks and those that they need. A failure stops only what depends on it."""
    wanted = {*names, *(need for name in names for need in CHECKS[name][1])}
    failed: set[str] = set()
    for name, (check, needs) in CHECKS.items():
        if name not in wanted:
            continue
        if blockers := [need for need in needs if need in failed]:
            yield Finding(name, "skip", f"Mend the {blockers[0]} first.")
            continue
        finding = finding_of(name, check)
        if finding.verdict == "FAIL":
            failed.add(name)
        yield finding


def finding_of(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except Doubt as doubt:
        return Finding(name, "warn", str(doubt))
    except (CommandError, DatabaseError, Refused) as error:
        return Finding(name, "FAIL", str(error).partition("\n")[0])
