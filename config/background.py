"""The background work. `work` and the Celery tasks both run these steps, and any number may."""

import logging
import math
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, InterfaceError, connection, reset_queries
from django.utils import timezone

from bot import registration, retention
from bot.models import Chore
from bot.outbox import sender, unknown
from bot.outbox.sweeps import SWEEPS
from bot.reconciliation import reconcile
from bot.telegram.client import TelegramError
from config.alerts import mail_new_warnings
from pools.api import idempotency
from pools.models import Payment, Pool

logger = logging.getLogger(__name__)

TICK_SECONDS = 1.0
HEARTBEAT_SECONDS = 5
# A chore that failed is tried again after this, if it is not due sooner anyway.
RETRY_SECONDS = 60

# Set when this process is asked to end, so that long work stops early.
stopping = threading.Event()


def prune(seconds: float = math.inf) -> dict[str, int]:
    deadline = time.monotonic() + seconds
    idempotency.prune()
    # Previewed imports wait in sessions, with their codes.
    SessionStore.clear_expired()
    return retention.prune(lambda: stopping.is_set() or time.monotonic() > deadline)


def _reconcile_if_selling() -> None:
    if Pool.objects.filter(price_stars__gt=0).exists() or Payment.objects.exists():
        reconcile(from_start=False)


# Slow work: (name, seconds between runs, whether it needs a token, what to do).
CHORES: list[tuple[str, int, bool, Callable[[], object]]] = [
    ("webhook", 30, True, registration.refresh_profile),
    ("new gates", 3, True, partial(registration.refresh_gates, only_new=True)),
    ("gates", 60, True, registration.refresh_gates),
    ("payments", 300, True, _reconcile_if_selling),
    ("refunds", 600, True, unknown.retry_refused_refunds),
    ("alerts", 60, False, mail_new_warnings),
    # In short spells, so that a backlog does not keep the other chores waiting.
    ("prune", 60, False, partial(prune, seconds=20)),
]


def sweep() -> None:
    for step in SWEEPS:
        _survive(step)
    _survive(lambda: _take("heartbeat", HEARTBEAT_SECONDS))


def do_chores() -> None:
    _survive(_do_due_chores)


def send(awake: Callable[[], bool]) -> None:
    """Send until told to stop, or until idle and no longer `awake`. Calls in flight finish."""
    outbox = sender.Sender()
    while not stopping.is_set() and (outbox.in_flight or awake()):
        started = time.monotonic()
        pause = sender.STEP_SECONDS if _survive(outbox.step) else TICK_SECONDS
        stopping.wait(pause - (time.monotonic() - started))
    # If the database stays away, the leases run out and the messages become unknown.
    for _ in range(10):
        if _survive(outbox.finish):
            break
        time.sleep(TICK_SECONDS)
    connection.close()


def start_threads() -> list[threading.Thread]:
    """All the background work of one process, until `stopping` is set."""

    def repeat(step: Callable[[], None]) -> None:
        while not stopping.is_set():
            step()
            stopping.wait(TICK_SECONDS)
        connection.close()

    threads = [
        threading.Thread(target=send, args=[lambda: True], name="send"),
        threading.Thread(target=repeat, args=[sweep], name="sweep"),
        threading.Thread(target=repeat, args=[do_chores], name="chores"),
    ]
    for thread in threads:
        thread.start()
    return threads


def _do_due_chores() -> None:
    resting = set(Chore.objects.filter(due_at__gt=timezone.now()).values_list("pk", flat=True))
    for name, seconds, needs_token, chore in CHORES:
        if (
            name in resting
            or stopping.is_set()
            or (needs_token and not settings.TELEGRAM_BOT_TOKEN)
        ):
            continue
        if _take(name, seconds):
            row = Chore.objects.filter(pk=name)
            if error := _failure_of(chore):
                soon = timezone.now() + timedelta(seconds=min(seconds, RETRY_SECONDS))
                row.update(error=error, due_at=soon)
            else:
                row.exclude(error="").update(error="")


def _take(name: str, seconds: int) -> bool:
    """Of all the workers that find a chore due, the row count picks one."""
    now = timezone.now()
    chore, _ = Chore.objects.get_or_create(pk=name, defaults={"due_at": now})
    due = Chore.objects.filter(pk=name, due_at__lte=now)
    return chore.due_at <= now and bool(due.update(due_at=now + timedelta(0, seconds), ran_at=now))


def _survive(step: Callable[[], object]) -> bool:
    return not _failure_of(step)


def _failure_of(step: Callable[[], object]) -> str:
    """One bad step must not end a loop: the next may find the database or Telegram back."""
    try:
        step()
    except Exception as error:
        # Only the first line: the database's DETAIL can quote a row.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        expected = isinstance(error, DatabaseError | InterfaceError | TelegramError | OSError)
        logger.warning("%s", cause, exc_info=not expected)
        connection.close()
        return cause
    finally:
        reset_queries()
    return ""
