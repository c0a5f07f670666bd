"""What is known of each required chat: which chat it is, its names, and whether checks work.

A username can pass to another chat. So the first time that Telegram says which chat has it, the
pools that named it get that chat's id in its place.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from bot.channels.known import remember
from bot.channels.lookup import Chat, is_admin, look_up, standing_in
from bot.gates.models import Gate
from bot.identity import bot_id
from bot.telegram.client import TelegramError
from bot.telegram.outcomes import Verdict
from pools import activity
from pools.gates.following import chats_required_by, pools_requiring, readdress_chat
from pools.kit import jobs
from pools.kit.backoff import Backoff
from pools.models import Pool

NOT_AN_ADMIN = "The bot is not an admin there."
# Failures that nobody has met again for this long may have been about one person alone.
FAILURES_LAST = timedelta(hours=1)
# Telegram allows a bot about 200 look-ups of usernames a day, and then refuses all for a day.
LOOK_AGAIN = Backoff(10 * 60, 8 * 3600)
NO_FAILURES = {"failures": 0, "failure": "", "failed_at": None, "failed_for": None}


def refresh_gates(*, only_new: bool = False, only_due: bool = False) -> None:
    """Find out whether the bot can check the members of each chat that a pool still requires."""
    now = timezone.now()
    everywhere = not (only_new or only_due)
    required = chats_required_by(Pool.objects.all())
    in_use = chats_required_by(Pool.objects.unclosed(now) if everywhere else _busy(now))
    Gate.objects.exclude(pk__in=required).delete()
    Gate.objects.exclude(pk__in=in_use).filter(inspected=True).update(
        inspected=False, problem="", next_look_at=None
    )
    Gate.objects.filter(failed_at__lt=now - FAILURES_LAST).update(**NO_FAILURES)
    later = Q(next_look_at__gt=now) if only_due or only_new else Q(pk__in=[])
    skipped = Gate.objects.filter(later | Q(inspected=True) if only_new else later)
    for chat in sorted(in_use - set(skipped.values_list("pk", flat=True))):
        _inspect(chat)
    # A closed pool can be reopened or copied, and must then mean the chat that it meant. So its
    # username is looked up once, unless that has already been done in vain.
    missed = set(Gate.objects.filter(misses__gt=0).values_list("pk", flat=True))
    for chat in [] if only_new else sorted(required - in_use - missed):
        if chat.startswith("@"):
            with suppress(TelegramError), _counting_misses(chat):
                note_chat(chat, look_up(chat))


def _busy(now: datetime) -> QuerySet[Pool]:
    """A pool that has long been sold out has its chats watched again once a slot comes free."""
    return activity.of_interest(now) & Pool.objects.unclosed(now)


def _watched(now: datetime) -> list[QuerySet[Gate]]:
    return [Gate.objects.filter(Q(inspected=True) | Q(failures__gt=0))]


@jobs.chore("gates", every=15, needs_token=True, wakes_for=_watched)
def _refresh_due_gates() -> None:
    refresh_gates(only_due=True)


@jobs.chore("new gates", every=3, needs_token=True, wakes_for=activity.pools_moved)
def _refresh_new_gates() -> None:
    refresh_gates(only_new=True)


@transaction.atomic
def note_chat(asked_as: str, chat: Chat) -> str:
    """Store what Telegram says of a required chat, and return the name that pools now use."""
    if chat.type == "private":
        return asked_as
    if asked_as != str(chat.id):
        readdress_chat(asked_as, str(chat.id), "telegram")
        Gate.objects.filter(pk=asked_as).delete()
    gate, _ = Gate.objects.get_or_create(pk=str(chat.id))
    names = {*gate.known_as, chat.username.lower(), gate.username.lower()} - {""}
    now = {"title": chat.title, "username": chat.username, "known_as": sorted(names)}
    if any(getattr(gate, field) != value for field, value in now.items()):
        Gate.objects.filter(pk=gate.pk).update(**now)
    return gate.chat


def note_answer(chat: str) -> None:
    Gate.objects.filter(pk=chat, failures__gt=0).update(**NO_FAILURES)


def note_failures(chat: str, count: int, error: str, user_id: int) -> None:
    Gate.objects.get_or_create(pk=chat)
    Gate.objects.filter(pk=chat).update(
        failures=F("failures") + count, failure=error, failed_at=timezone.now(), failed_for=user_id
    )


def _inspect(chat: str) -> None:
    # Telegram gives a stray error now and then, so only a second one is believed.
    tries = 1 if Gate.objects.filter(pk=chat, misses__gt=0).exists() else 2
    with _counting_misses(chat):
        for tries_left in reversed(range(tries)):
            try:
                return _ask_about(chat)
            except TelegramError as error:
                if tries_left:
                    continue
                if error.outcome.verdict is not Verdict.REFUSED:
                    raise
                _note_problem(chat, error.outcome.error)
    return None


@contextmanager
def _counting_misses(chat: str) -> Iterator[None]:
    """Put off the next look-up of a username, if this one leaves it without a chat's id."""
    was_heard = True
    try:
        yield
    except TelegramError as error:
        was_heard = error.outcome.verdict in (Verdict.REFUSED, Verdict.FLOODED)
        raise
    finally:
        if was_heard and chat.startswith("@") and pools_requiring(chat):
            gate, _ = Gate.objects.get_or_create(pk=chat)
            wait = LOOK_AGAIN.after_failures(gate.misses + 1)
            Gate.objects.filter(pk=chat).update(
                misses=F("misses") + 1, next_look_at=timezone.now() + wait
            )


def _ask_about(asked_as: str) -> None:
    chat = look_up(asked_as)
    name = note_chat(asked_as, chat)
    if name != asked_as:
        return _inspect(name)
    if is_able := is_admin(standing_in(chat, bot_id())):
        remember(chat.id, chat.title, chat.username)
    _note_problem(name, "" if is_able else NOT_AN_ADMIN)
    # Repeat the check that last failed, so that the warning can end even if nobody claims.
    if user_id := Gate.objects.filter(pk=name).values_list("failed_for", flat=True).first():
        with suppress(TelegramError):
            standing_in(chat, user_id)
            note_answer(name)
    return None


def _note_problem(chat: str, problem: str) -> None:
    Gate.objects.update_or_create(pk=chat, defaults={"problem": problem, "inspected": True})
