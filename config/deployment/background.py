"""The background work. `work` and the Celery tasks both run these steps, and any number may."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import connection, reset_queries
from django.db.models import F, Q
from django.utils import timezone

from bot.gates import settling
from bot.models import Chore
from bot.outbox import sender
from config.deployment import backups, delivering, forwarding
from config.monitoring import alerts
from pools.kit import jobs
from pools.kit.jobs import stopping

TICK_SECONDS = 1.0
HEARTBEAT_SECONDS = 5
# A chore that failed is tried again after this, if it is not due sooner anyway.
RETRY_SECONDS = 60
# A worker of another version, which has the job, would have tried it again by then.
ABANDONED = timedelta(minutes=10)


def sweep() -> None:
    errors = {job.name: _failure_of(job.name, job.run) for job in jobs.sweeps()}
    _failure_of("heartbeat", partial(_report_sweeps, errors))


def do_chores() -> None:
    _failure_of("chores", _do_due_chores)


def send(awake: Callable[[], bool]) -> None:
    """Send until told to stop, or until idle and no longer `awake`. Calls in flight finish."""
    outbox = sender.Sender()
    while not stopping.is_set() and (outbox.in_flight or awake()):
        started = time.monotonic()
        if error := _failure_of("send", outbox.step):
            _failure_of("send", partial(Chore.show_failure, "send", error))
        pause = TICK_SECONDS if error else sender.STEP_SECONDS
        stopping.wait(pause - (time.monotonic() - started))
    # If the database stays away, the leases run out and the messages become unknown.
    for _ in range(10):
        if not _failure_of("send", outbox.finish):
            break
        time.sleep(TICK_SECONDS)
    connection.close()


def start_threads() -> list[threading.Thread]:
    """All the background work of one process, until `stopping` is set."""
    threads = [
        threading.Thread(target=send, args=[lambda: True], name="send"),
        threading.Thread(target=_repeat, args=[sweep], name="sweep"),
        threading.Thread(target=_repeat, args=[do_chores], name="chores"),
    ]
    for thread in threads:
        thread.start()
    return threads + keep_watch(is_worker=True)


def keep_watch(*, is_worker: bool = False) -> list[threading.Thread]:
    """Give a thread each to the chores that find and tell of trouble: no slow one may delay them.

    Every process that stays up sends alerts, so that whichever survives tells of a dead worker.
    Each also forwards to the other bot, if there is one, and a worker delivers the webhooks.
    """
    names = alerts.jobs_in_use() + (
        ["webhook", settling.JOB, *backups.jobs_in_use()] if is_worker else []
    )
    threads = [
        threading.Thread(target=_repeat, args=[partial(_watch, job)], name=job.name, daemon=True)
        for job in jobs.chores()
        if job.name in names
    ]
    if settings.DIBS_FORWARD_URL:
        attempt = partial(_failure_of, "forward")
        threads.append(threading.Thread(target=forwarding.forward, args=[attempt], name="forward"))
    if is_worker:
        attempt = partial(_failure_of, delivering.JOB)
        threads.append(threading.Thread(target=delivering.deliver, args=[attempt], name="deliver"))
    for thread in threads:
        thread.start()
    return threads


def _repeat(step: Callable[[], None]) -> None:
    while not stopping.is_set():
        step()
        stopping.wait(TICK_SECONDS)
    connection.close()


def _watch(job: jobs.Job) -> None:
    _failure_of(job.name, partial(_do_if_due, job))
    # The web server's requests draw on the same few connections.
    connection.close()


def _report_sweeps(errors: dict[str, str]) -> None:
    """A sweep has a row only while it fails."""
    if _take("heartbeat", HEARTBEAT_SECONDS):
        _forget_old_failures()
    shown = dict(Chore.objects.filter(pk__in=errors).values_list("pk", "error"))
    for name, error in errors.items():
        if error and error != shown.get(name):
            Chore.show_failure(name, error)
        elif not error and name in shown:
            Chore.objects.filter(pk=name).delete()


def _forget_old_failures() -> None:
    """The sender's, once it stops renewing it, and those of chores that nobody runs any more."""
    now = timezone.now()
    mended = Q(pk="send", ran_at__lt=now - timedelta(seconds=HEARTBEAT_SECONDS))
    running = [job.name for job in (*jobs.sweeps(), *jobs.chores()) if _is_able(job)]
    # Only a chore is due again after it ran. Whoever shows another failure also clears it.
    abandoned = Q(ran_at__lt=now - ABANDONED, due_at__gt=F("ran_at")) & ~Q(pk__in=running)
    Chore.objects.exclude(error="").filter(mended | abandoned).delete()


def _is_able(job: jobs.Job) -> bool:
    return bool(settings.TELEGRAM_BOT_TOKEN) or not job.needs_token


def _do_due_chores() -> None:
    resting = set(Chore.objects.filter(due_at__gt=timezone.now()).values_list("pk", flat=True))
    for job in jobs.chores():
        # A backup may take many minutes, so it runs only in its own thread.
        if job.name not in resting and job.name not in backups.jobs_in_use():
            _do_if_due(job)


def _do_if_due(job: jobs.Job) -> None:
    if _is_able(job) and not stopping.is_set() and _take(job.name, job.every):
        row = Chore.objects.filter(pk=job.name)
        if error := _failure_of(job.name, job.run):
            soon = timezone.now() + timedelta(seconds=min(job.every, RETRY_SECONDS))
            row.update(error=error, due_at=soon)
        else:
            row.exclude(error="").update(error="")


def _take(name: str, seconds: int) -> bool:
    """Of all the workers that find a chore due, the row count picks one."""
    now = timezone.now()
    chore, _ = Chore.objects.get_or_create(pk=name, defaults={"due_at": now})
    due = Chore.objects.filter(pk=name, due_at__lte=now)
    return chore.due_at <= now and bool(due.update(due_at=now + timedelta(0, seconds), ran_at=now))


def _failure_of(name: str, step: Callable[[], object]) -> str:
    """One bad step must not end a loop: the next may find the database or Telegram back."""
    try:
        step()
    except Exception as error:
        connection.close()
        return jobs.log_failure(name, error).removeprefix(f"{name}: ")
    finally:
        reset_queries()
    return ""
