"""Starting and ending the long-running commands."""

import os
import signal
import threading
import time
from collections.abc import Callable

from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def require_ready_database() -> None:
    migrations = MigrationExecutor(connection)
    if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
        raise CommandError("The database is not up to date. Run the `migrate` command.")


def on_shutdown(then: Callable[[], object]) -> None:
    """Ctrl-C and SIGTERM ask for an orderly end instead of raising somewhere."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: then())


def end_with_parent() -> None:
    """A child whose parent was killed would otherwise keep the port for ever."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
