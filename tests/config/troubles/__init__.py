"""The table of troubles: for each warning, a way to bring it about in the sandbox, and its cure.

Each module here adds rows with `@trouble`. A row is a generator that takes fixtures by name. It
brings the trouble about, yields words that the warning must have, and then cures it.
"""

from datetime import timedelta
from importlib import import_module
from pkgutil import iter_modules

from django.utils import timezone

from bot.models import Chore
from config.deployment import background

ROWS = []


def trouble(key, *, also=()):
    """`also` has the keys of other warnings that rightly come with this one."""

    def add(row):
        ROWS.append((key, also, row))
        return row

    return add


def ago(**span):
    return timezone.now() - timedelta(**span)


def run_chores(*names):
    """Let these chores fall due, and have a worker do all that are due."""
    Chore.objects.filter(pk__in=names).update(due_at=ago(seconds=1))
    background.do_chores()


def work_for(time_machine, seconds, meanwhile=lambda: None):
    """Move the clock on, with a worker's round every three seconds. It stands still between."""
    for _ in range(0, seconds, 3):
        time_machine.move_to(timezone.now() + timedelta(seconds=3), tick=False)
        Chore.objects.filter(pk="heartbeat").update(ran_at=timezone.now())
        meanwhile()
        background.do_chores()


def skip(time_machine, seconds):
    """Move the clock on at a stroke, and let a worker sweep."""
    time_machine.move_to(timezone.now() + timedelta(seconds=seconds), tick=True)
    background.sweep()


for _subject in iter_modules(__path__):
    import_module(f"{__name__}.{_subject.name}")
