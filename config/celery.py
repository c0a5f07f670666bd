"""The Celery app. A task only wakes a worker: the work itself, and when it is due, is in the
database. So a lost task, a repeated one or a second beat does no harm, and nothing but beat ever
talks to the broker's sending side: the webhook does not know that there is one. A worker that
hears nothing wakes itself.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import django
from celery import Celery, beat, bootsteps, signals
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
try:
    django.setup()
except ImproperlyConfigured as error:
    sys.exit(f"Bad settings: {error}")

from config.deployment import background, running
from pools.kit import jobs

# A sender that was woken stays up this long after its last wake, so it answers at once.
AWAKE_SECONDS = 60
# With no wake-up for this long, the broker or beat is away.
SILENCE_SECONDS = 3
# Without these a Redis that accepts and never answers would hang beat for good.
SOCKET_SECONDS = 5
# Three rounds of wake-ups. More would only be a backlog for a worker that returns.
MOST_WAITING = 9


class Scheduler(beat.Scheduler):
    """It keeps no file, as the default does, which two beats would fight over."""

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        # A broker that is away fails the sending too, which Celery logs and survives.
        with suppress(Exception):
            channel: Any = self.producer.channel
            queue = channel.queue_declare(self.app.conf.task_default_queue)
            if queue.message_count >= MOST_WAITING:
                return
        super().apply_entry(entry, producer)


app = Celery("dibs")
app.conf.update(
    broker_url=settings.CELERY_BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "socket_timeout": SOCKET_SECONDS,
        "socket_connect_timeout": SOCKET_SECONDS,
    },
    task_ignore_result=True,
    task_publish_retry=False,
    worker_pool="threads",
    worker_concurrency=4,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    beat_scheduler="config.celery:Scheduler",
    beat_schedule={
        name: {"task": f"dibs.{name}", "schedule": background.TICK_SECONDS}
        for name in ("send", "sweep", "chores")
    },
)

_waking, _sweeping, _doing_chores = threading.Lock(), threading.Lock(), threading.Lock()
_sender: threading.Thread | None = None
_woken_at = _heard_at = 0.0


@app.task(name="dibs.send")
def send() -> None:
    """Calls outlast any task, so the sender has a thread of its own in each worker."""
    global _sender, _woken_at
    with _waking:
        _woken_at = time.monotonic()
        if not (_sender and _sender.is_alive()) and not jobs.stopping.is_set():
            _sender = threading.Thread(target=background.send, args=[_is_awake], name="send")
            _sender.start()


@app.task(name="dibs.sweep")
def sweep() -> None:
    _unless_running(_sweeping, background.sweep)


@app.task(name="dibs.chores")
def chores() -> None:
    _unless_running(_doing_chores, background.do_chores)


def _is_awake() -> bool:
    return time.monotonic() - _woken_at < AWAKE_SECONDS


def _unless_running(lock: threading.Lock, step: Any) -> None:
    """A slow step must not come to occupy all of a worker's threads."""
    if lock.acquire(blocking=False):
        try:
            step()
        finally:
            lock.release()


def _stand_in_for_beat(task: Callable[[], None]) -> None:
    while not jobs.stopping.wait(background.TICK_SECONDS):
        if time.monotonic() - _heard_at > SILENCE_SECONDS:
            task()
            connection.close()


@signals.setup_logging.connect
def keep_our_logging(**kwargs: Any) -> None:
    """Any receiver stops Celery from replacing the handler that hides secrets."""


@signals.worker_init.connect
@signals.beat_init.connect
def require_broker(**kwargs: Any) -> None:
    if not settings.CELERY_BROKER_URL:
        sys.exit("CELERY_BROKER_URL is not set. Without a broker, run the `work` command.")
    running.exit_unless_ready()


def watch_from_worker(**kwargs: Any) -> None:
    background.keep_watch(is_worker=True)


@signals.worker_init.connect
def keep_to_itself(sender: Any, **kwargs: Any) -> None:
    """Workers have nothing to tell each other, and a broker that left mid-greeting ends one."""
    sender.options.update(without_mingle=True, without_gossip=True, without_heartbeat=True)


@signals.task_received.connect
def note_wake_up(**kwargs: Any) -> None:
    """Not in the tasks, which a forking pool runs in other processes than the stand-ins."""
    global _heard_at
    _heard_at = time.monotonic()


class OwnThreads(bootsteps.StartStopStep):
    """They start once the pool has forked. `worker_ready` would also wait for the broker."""

    requires = ("celery.worker.components:Pool",)

    def start(self, parent: Any) -> None:
        watch_from_worker()
        note_wake_up()
        for task in (send, sweep, chores):
            threading.Thread(target=_stand_in_for_beat, args=[task], daemon=True).start()


app.steps["worker"].add(OwnThreads)


@signals.beat_init.connect
def watch_from_beat(**kwargs: Any) -> None:
    background.keep_watch()


@signals.worker_shutting_down.connect
def start_no_more_calls(**kwargs: Any) -> None:
    jobs.stopping.set()


@signals.worker_shutdown.connect
@signals.worker_process_shutdown.connect
def finish_calls_in_flight(**kwargs: Any) -> None:
    jobs.stopping.set()
    if _sender:
        _sender.join()
