"""The registry of background jobs. Any number of workers may run any job at the same time.

A job registers itself with a decorator. It is found if it is in a subject's `jobs.py`, or in a
module that an app's `jobs.py` imports.

A job that says nothing more runs at its pace, also when there is nothing to do. With `wakes_for`
it sleeps until one of three things happens:

- One of its signs holds: `wakes_for=lambda now: [Draft.objects.filter(due_at__lte=now)]`. The
  runner asks for all jobs' signs in one statement. `pools.kit.signs` says what a sign can be.
- The time has come that its last run returned, if that was a `datetime`.
- A minute has passed, its process has just started, or its last run failed. So a sign that is
  missing makes work late, and loses none.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.core.management import CommandError
from django.db import DatabaseError, InterfaceError
from django.db.models import Model
from django.utils.module_loading import autodiscover_modules

from pools.kit.signs import Signs
from pools.kit.subjects import import_parts

logger = logging.getLogger(__name__)

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


# Set when this process is asked to end, so that long work stops early.
stopping = threading.Event()


@dataclass(frozen=True)
class Job:
    # What an operator sees, in at most 40 characters.
    name: str
    run: Callable[[], object]
    # Seconds between runs of a chore. A sweep has none: every worker runs it every second.
    every: int = 0
    needs_token: bool = False
    wakes_for: Signs | None = None


class PartlyFailed(Exception):
    """Some of a job's items failed, and have been logged. The others were done."""


_jobs: dict[str, Job] = {}


def sweep(
    name: str, *, if_any: type[Model] | None = None, wakes_for: Signs | None = None
) -> Callable[[F], F]:
    """Register a quick job that every worker runs each second. It must make no network call.

    With `if_any`, it is skipped while that table is empty, which saves building a costly query.
    With `wakes_for`, it sleeps while nothing is due, as the top of this module describes.
    """

    def register(run: F) -> F:
        def run_if_any() -> object:
            return (not if_any or if_any._default_manager.exists()) and run()

        _jobs[name] = Job(name, run_if_any, wakes_for=wakes_for)
        return run

    return register


def chore(
    name: str, *, every: int, needs_token: bool = False, wakes_for: Signs | None = None
) -> Callable[[F], F]:
    """Register a job that may be slow. Each time that it falls due, one worker runs it.

    With `wakes_for` it sleeps as a sweep does, and `every` is the least time between two runs.
    """

    def register(run: F) -> F:
        _jobs[name] = Job(name, run, every, needs_token, wakes_for)
        return run

    return register


def sweeps() -> list[Job]:
    return [job for job in _discovered() if not job.every]


def chores() -> list[Job]:
    return [job for job in _discovered() if job.every]


def _discovered() -> list[Job]:
    _import_jobs()
    # By name, so that the order does not depend on which module happened to be imported first.
    return sorted(_jobs.values(), key=lambda job: job.name)


@cache
def _import_jobs() -> None:
    autodiscover_modules("jobs")
    for app in ("pools", "bot"):
        import_parts(app, "jobs")


def for_each(noun: str, items: Iterable[T], work: Callable[[T], object]) -> None:
    """Do the work for each row or id, so that one that raises does not stop the others."""
    failures = []
    for item in items:
        try:
            work(item)
        except Exception as error:
            failures.append(log_failure(f"{noun} {getattr(item, 'pk', item)}", error))
    if failures:
        more = f" (and {len(failures) - 1:,} more)" if failures[1:] else ""
        raise PartlyFailed(failures[0] + more)


def log_failure(what: str, error: Exception) -> str:
    """Log a failure, with its traceback if it is a bug, and return the line to show."""
    if isinstance(error, PartlyFailed):
        return str(error)
    expected = isinstance(error, DatabaseError | InterfaceError | CommandError | OSError)
    line = f"{what}: {cause_of(error)}"
    logger.warning("%s", line, exc_info=None if expected else error)
    return line


def cause_of(error: Exception) -> str:
    # Only the first line is kept, because the database's DETAIL can quote a row.
    line = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
    # The line is stored, and the databases refuse a NUL or half a surrogate pair.
    return line.replace("\0", " ").encode(errors="replace").decode()
