"""The one runner of background work. `work`, `up` and a Celery worker start it, and any number may.

No job waits for a slow one. Each chore runs in a thread of its own. The sweeps are quick, so a
round of them shares a thread, and if one is slow after all, the next round goes on without it.
A round leaves out the jobs that are asleep, so at rest it is one statement: see `lookout.py`.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import connection, reset_queries
from django.db.models import F, Q, QuerySet

from bot.models import Chore
from config.deployment import services
from config.deployment.lookout import Lookout
from config.deployment.services import Service
from config.monitoring import alerts, health
from pools import outages
from pools.kit import clock, jobs
from pools.kit.jobs import stopping
from pools.kit.reserving import allow_more_connections, give_back
from pools.kit.signs import Absent

TICK_SECONDS = 1.0
HEARTBEAT_SECONDS = 5
CLOCK_SECONDS = 10
# A chore that failed is tried again after this, if it is not due sooner anyway.
RETRY_SECONDS = 60
# A job is waited for this long before the next one starts, so that quick jobs follow each other and
# need only one connection.
HEAD_START_SECONDS = 0.1
# A sweep that has run for this long is shown as failing.
STUCK_SECONDS = 120
# How long a worker that is stopping waits for its jobs. Every job survives being cut off.
FINISH_SECONDS = 30
# A chore's failure is forgotten after this long if no worker has that chore any more.
ABANDONED = timedelta(minutes=10)

# The names under which the services' failures are shown.
SEND, DELIVER, FORWARD = "send", "deliver webhooks", "forward"
HEARTBEAT = "heartbeat"

# When each job that is running in this process began.
_running: dict[str, float] = {}
_woken: dict[str, threading.Event] = defaultdict(threading.Event)


def start_threads(tick: float = TICK_SECONDS) -> list[threading.Thread]:
    """Start all the work of a worker. The threads end soon after `stopping` is set."""
    # A job keeps its connection while it waits for Telegram or a mail server.
    allow_more_connections(len(jobs.chores()))
    return [
        _start(SEND, services.sending),
        _start(DELIVER, services.delivering),
        _repeat("sweep", tick, partial(_start_sweeps, Lookout()), finish=_wait_for_jobs),
        _repeat("chores", tick, partial(do_chores, (), _aside, Lookout()), finish=_wait_for_jobs),
        *_start_common(),
    ]


def keep_watch(*, is_server: bool = False) -> list[threading.Thread]:
    """Start the share of a process that stays up but is no worker.

    It sends alerts, so that whichever process survives can tell of a dead worker.
    """
    threads = _start_common()
    if only := alerts.jobs_in_use():
        threads.append(_repeat("chores", TICK_SECONDS, partial(do_chores, only, _aside, Lookout())))
    if is_server:
        threads.append(_repeat("listening", outages.NOTE_SECONDS, health.note_listening))
    return threads


def wake(name: str) -> None:
    """Start the next round of `sweep` or `chores` now, if this process runs them."""
    _woken[name].set()


def sweep(chosen: Sequence[jobs.Job] | None = None) -> None:
    """Run each of these sweeps, or of all, that is not still running from an earlier round."""
    errors = {}
    for job in _sweeps() if chosen is None else chosen:
        if _begin(job.name):
            errors[job.name] = _run_begun(job.name, job.run)
        elif time.monotonic() - _running.get(job.name, time.monotonic()) > STUCK_SECONDS:
            errors[job.name] = f"It has been running for more than {STUCK_SECONDS} s."
    # Its row is the beat itself, and a beat that fails shows as a missing worker.
    errors.pop(HEARTBEAT, None)
    if errors and _begin("showing failures"):
        _run_begun("showing failures", partial(_report_sweeps, errors))


def do_chores(
    only: Collection[str] = (),
    run: Callable[[str, Callable[[], object]], object] = lambda name, work: work(),
    lookout: Lookout | None = None,
) -> None:
    """Run the chores that are due, by default all of them and one after another in this thread."""
    wanted = [job for job in jobs.chores() if _is_able(job) and (not only or job.name in only)]
    if not (awake := lookout.awake(wanted) if lookout else wanted):
        return
    resting = set(_not_due(clock.now()).values_list("pk", flat=True))
    for job in awake:
        is_free = job.name not in resting and job.name not in _running and not stopping.is_set()
        if is_free and _take(job.name, job.every) and _begin(job.name):
            run(job.name, partial(_run_begun, job.name, partial(_do_chore, job)))


def serve(name: str, service: Service) -> None:
    """The loop of every background thread."""
    is_shown = False
    # A process of the web server is not told that it is stopping: its main thread just ends.
    while not stopping.is_set() and threading.main_thread().is_alive():
        began = time.monotonic()
        error = _failure_of(name, service.step)
        if name in (SEND, DELIVER, FORWARD) and (error or is_shown):
            is_shown = bool(_failure_of(name, partial(_show, name, error)) or error)
        service.rest(time.monotonic() - began, bool(error))
    retries = service.finish_retries
    while _failure_of(name, service.finish) and retries:
        retries -= 1
        time.sleep(TICK_SECONDS)
    connection.close()


def _sweeps() -> list[jobs.Job]:
    def is_due(now: datetime) -> list[Absent]:
        return [Absent(_not_due(now).filter(pk=HEARTBEAT))]

    return [*jobs.sweeps(), jobs.Job(HEARTBEAT, _beat, wakes_for=is_due)]


def _start_sweeps(lookout: Lookout) -> None:
    every = _sweeps()
    awake = {job.name: job for job in lookout.awake(every)}
    # One that is still running is in the round too, which notices if it is stuck.
    chosen = [awake.get(job.name, job) for job in every if job.name in {*awake, *_running}]
    if [job.name for job in chosen] == [HEARTBEAT]:
        # A new thread would have to open a connection to SQLite, which costs more than the beat.
        sweep(chosen)
    elif chosen:
        _aside("sweeps", partial(sweep, chosen))


def _start_common() -> list[threading.Thread]:
    threads = [_start(FORWARD, services.forwarding)] if settings.DIBS_FORWARD_URL else []
    if connection.vendor == "postgresql":
        threads.append(_repeat("clock", CLOCK_SECONDS, health.report_clock))
    return threads


def _start(name: str, make: Callable[[], Service], *, daemon: bool = False) -> threading.Thread:
    thread = threading.Thread(target=lambda: serve(name, make()), name=name, daemon=daemon)
    thread.start()
    return thread


def _repeat(
    name: str, seconds: float, step: Callable[[], object], finish: Callable[[], None] = lambda: None
) -> threading.Thread:
    woken = _woken[name]
    woken.clear()

    def rest(took: float, failed: bool) -> None:
        give_back()
        woken.wait(seconds)
        woken.clear()

    def wake_to_stop() -> None:
        stopping.wait()
        woken.set()

    # A thread can wait for only one event, so another passes this one on.
    threading.Thread(target=wake_to_stop, name=f"end of {name}", daemon=True).start()
    return _start(name, partial(Service, step, rest, finish), daemon=True)


def _aside(name: str, work: Callable[[], object]) -> None:
    def work_and_close() -> None:
        try:
            work()
        finally:
            connection.close()

    give_back()
    thread = threading.Thread(target=work_and_close, name=name, daemon=True)
    thread.start()
    thread.join(HEAD_START_SECONDS)


def _wait_for_jobs() -> None:
    until = time.monotonic() + FINISH_SECONDS
    while _running and time.monotonic() < until:
        time.sleep(0.02)


def _begin(name: str) -> bool:
    """Mark a job as running in this process. Return False if it is already."""
    now = time.monotonic()
    # `setdefault` is atomic, so only one of several threads gets its own value back.
    return _running.setdefault(name, now) is now


def _run_begun(name: str, work: Callable[[], object]) -> str:
    try:
        return _failure_of(name, work)
    finally:
        del _running[name]


def _do_chore(job: jobs.Job) -> None:
    row = Chore.objects.filter(pk=job.name)
    if error := _failure_of(job.name, job.run):
        soon = clock.now() + timedelta(seconds=min(job.every, RETRY_SECONDS))
        row.update(error=error, due_at=soon)
    else:
        row.exclude(error="").update(error="")


def _beat() -> None:
    if _take(HEARTBEAT, HEARTBEAT_SECONDS) and Chore.objects.exclude(error="").exists():
        _forget_old_failures()


def _report_sweeps(errors: dict[str, str]) -> None:
    shown = dict(Chore.objects.filter(pk__in=errors).values_list("pk", "error"))
    for name, error in errors.items():
        if error != shown.get(name, ""):
            _show(name, error)


def _show(name: str, error: str) -> None:
    """A sweep or a service has a row under Background jobs only while it fails."""
    if error:
        Chore.show_failure(name, error)
    else:
        Chore.objects.filter(pk=name).delete()


def _forget_old_failures() -> None:
    """Delete the failures that nobody is left to clear, as the process that showed them is gone."""
    now = clock.now()
    # These are written again and again for as long as they last.
    mended = Q(pk__in=[SEND, DELIVER, FORWARD], ran_at__lt=now - timedelta(0, HEARTBEAT_SECONDS))
    mended |= Q(name__startswith=health.CLOCK_OF, ran_at__lt=now - timedelta(0, 6 * CLOCK_SECONDS))
    ours = [job.name for job in (*jobs.sweeps(), *jobs.chores()) if _is_able(job)]
    # Only the row of a chore is due later than it ran. Other rows are cleared by their writers.
    abandoned = Q(ran_at__lt=now - ABANDONED, due_at__gt=F("ran_at")) & ~Q(pk__in=ours)
    Chore.objects.exclude(error="").filter(mended | abandoned).delete()


def _is_able(job: jobs.Job) -> bool:
    return bool(settings.TELEGRAM_BOT_TOKEN) or not job.needs_token


def _not_due(now: datetime) -> QuerySet[Chore]:
    return Chore.objects.filter(due_at__gt=now)


def _take(name: str, seconds: int) -> bool:
    """Of all the workers that find a chore due, the update's row count picks one."""
    now = clock.now()
    chore, _ = Chore.objects.get_or_create(pk=name, defaults={"due_at": now})
    due = Chore.objects.filter(pk=name, due_at__lte=now)
    return chore.due_at <= now and bool(due.update(due_at=now + timedelta(0, seconds), ran_at=now))


def _failure_of(name: str, step: Callable[[], object]) -> str:
    """One bad step must not end a loop, because the next may find the database or Telegram back."""
    try:
        step()
    except Exception as error:
        connection.close()
        return jobs.log_failure(name, error).removeprefix(f"{name}: ")
    finally:
        if settings.DEBUG:
            reset_queries()
    return ""
