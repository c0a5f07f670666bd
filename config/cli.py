"""The entry point of `manage.py`, `python -m config` and the installed `dibs` command."""

import atexit
import gc
import io
import os
import sys
from itertools import takewhile

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError, ProgrammingError

from config.version import VERSION
from pools.kit.errors import is_disk_full, is_transient


def main() -> None:
    # Django would print its own version, and would need valid settings to do so.
    arguments = list(takewhile(lambda argument: argument != "--", sys.argv[1:]))
    if arguments[:1] == ["version"] or "--version" in arguments:
        print(f"Dibs {VERSION}")
        return
    # Searching for garbage as modules load, and again at exit, takes a fifth of a command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Exports are UTF-8 whatever the locale, which under cron or over ssh may be ASCII.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    try:
        # Django would swallow a settings error here and then call our commands unknown.
        settings.INSTALLED_APPS  # noqa: B018
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"Bad settings: {error}")
    except (OperationalError, ProgrammingError) as error:
        if "--traceback" in sys.argv:
            raise
        cause = str(error).strip().splitlines()[0]
        is_missing = any(words in cause for words in ("no such ", "does not exist"))
        needs_set_up = is_missing or (is_transient(error) and not is_disk_full(error))
        advice = " Is the database up, and has `migrate` been run?" if needs_set_up else ""
        sys.exit(f"Database error: {cause}.{advice}")
