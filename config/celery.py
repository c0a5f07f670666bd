"""The Celery app. A worker starts the same runner as `work`, and beat's tasks wake it.

The work itself, and when it is due, is in the database. So a lost task, a repeated one or a second
beat does no harm, and the webhook never talks to the broker. A worker that hears nothing wakes
itself.
"""

import os
import ssl
import sys
import threading
from contextlib import suppress
from typing import Any

import django
from celery import Celery, beat, bootsteps, signals
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
try:
    django.setup()
except ImproperlyConfigured as error:
    sys.exit(f"Bad settings: {error}")

from config.deployment import background, running
from pools.kit import jobs

# A worker wakes itself after this long. It is longer than the second between two of beat's tasks.
SILENCE_SECONDS = 1.5
# Without these a Redis that accepts and never answers would hang beat for good.
SOCKET_SECONDS = 5
# This is three rounds of wake-ups. More would only be a backlog for a worker that returns.
MOST_WAITING = 6


class Scheduler(beat.Scheduler):
    """Unlike Celery's default it keeps no file, because two beats would fight over that."""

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
        "global_keyprefix": "dibs:",
    },
    # With this queue and that prefix, Dibs takes no task of another program on the same Redis.
    task_default_queue="dibs",
    # By itself, kombu checks no certificate. The URL's own `ssl_` parameters replace this.
    broker_use_ssl=str(settings.CELERY_BROKER_URL).startswith("rediss:")
    and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
    task_ignore_result=True,
    task_publish_retry=False,
    worker_pool="threads",
    worker_concurrency=4,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    beat_scheduler="config.celery:Scheduler",
    beat_schedule={
        name: {"task": f"dibs.{name}", "schedule": background.TICK_SECONDS}
        for name in ("sweep", "chores")
    },
)

_threads: list[threading.Thread] = []


@app.task(name="dibs.send")
def send() -> None:
    """A schedule may still name this task, but the sender is always awake and needs none."""


@app.task(name="dibs.sweep")
def sweep() -> None:
    background.wake("sweep")


@app.task(name="dibs.chores")
def chores() -> None:
    background.wake("chores")


@signals.setup_logging.connect
def keep_our_logging(**kwargs: Any) -> None:
    """Any receiver stops Celery from replacing the handler that hides secrets."""


@signals.worker_init.connect
@signals.beat_init.connect
def require_broker(**kwargs: Any) -> None:
    if not settings.CELERY_BROKER_URL:
        sys.exit("CELERY_BROKER_URL is not set. Without a broker, run the `work` command.")
    running.exit_unless_ready()


@signals.worker_init.connect
def keep_to_itself(sender: Any, **kwargs: Any) -> None:
    """Workers have nothing to tell each other, and a broker that left mid-greeting ends one."""
    sender.options.update(without_mingle=True, without_gossip=True, without_heartbeat=True)


class OwnThreads(bootsteps.StartStopStep):
    """Starts the runner once the pool has forked. `worker_ready` would also wait for the broker."""

    requires = ("celery.worker.components:Pool",)

    def start(self, parent: Any) -> None:
        running.end_if_database_changes()
        _threads.extend(background.start_threads(SILENCE_SECONDS))


app.steps["worker"].add(OwnThreads)


@signals.beat_init.connect
def watch_from_beat(**kwargs: Any) -> None:
    running.end_if_database_changes()
    background.keep_watch()


@signals.worker_shutting_down.connect
def start_no_more_calls(**kwargs: Any) -> None:
    jobs.stopping.set()


@signals.worker_shutdown.connect
def finish_calls_in_flight(**kwargs: Any) -> None:
    jobs.stopping.set()
    for thread in _threads:
        thread.join()
