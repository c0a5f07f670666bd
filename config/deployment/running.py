"""The checks with which commands start, and the watch that long-running ones keep afterwards."""

import logging
import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from django.core.management import CommandError
from django.db import DatabaseError, InterfaceError, connection, reset_queries

from config.deployment import agreement, readiness
from pools.kit import jobs
from pools.kit.reserving import give_back

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.5
# Every other command is checked by `check_before_command`, so a new one needs no mention.
UNCHECKED_COMMANDS = {
    # These only read, which is how an operator looks into a backup.
    *("audit", "backup", "doctor", "exportdraw", "exportperson", "status"),
    # These mend what the check would refuse.
    *("afterrestore", "importsqlite", "rotatesecrets"),
    # These do not use the deployment's database.
    *("rehearse", "translations", "verifydraw"),
    # These make the stricter check of `require_ready_database`.
    *("poll", "serve", "setwebhook", "up", "work"),
}


def check_before_command(name: str) -> None:
    """Almost any change to a pool can hand a slot on, and so sign an invoice and queue it."""
    if name not in UNCHECKED_COMMANDS:
        _require_usable_database()
        agreement.require_agreement("SECRET_KEY")


def require_ready_database() -> None:
    """For a process that is about to serve, which needs all the secrets of the deployment."""
    _require_usable_database()
    agreement.join_deployment()


def _require_usable_database() -> None:
    readiness.require_own_schema()
    readiness.require_no_backup()


def exit_unless_ready() -> None:
    """Celery logs an exception from a signal's receiver and starts anyway, but obeys an exit."""
    try:
        require_ready_database()
    except CommandError as error:
        sys.exit(str(error))
    except DatabaseError as error:
        sys.exit(f"Database error: {str(error).splitlines()[0]}. Run `dibs doctor`.")
    disconnect()


def disconnect() -> None:
    """Close all of this process's connections, which forked workers must not share."""
    connection.close()
    getattr(connection, "close_pool", lambda: None)()


def end_if_database_changes() -> None:
    watch_database(then=_end)


def watch_database(then: Callable[[], object]) -> None:
    """Stop all background work, and call `then`, if the database is migrated or restored under us.

    The watch also keeps a connection open, by which `migrate` sees that this process is alive.
    """

    def watch() -> None:
        with ExitStack() as stack:
            # On PostgreSQL it is the pool that keeps one open.
            if connection.vendor == "sqlite":
                file = sqlite3.connect(connection.settings_dict["NAME"], timeout=60)
                stack.enter_context(closing(file)).execute("PRAGMA schema_version").fetchall()
            checked, cause = None, None
            while True:
                # The whole check is dear, so it is made only after a change or a failure.
                outline = _outline()
                if (not outline or outline != checked) and (cause := _why_unusable()):
                    break
                # If the database went away before the check, the next one must not be skipped.
                checked = outline if cause == "" else None
                if jobs.stopping.wait(WATCH_SECONDS):
                    connection.close()
                    return
        logger.error("This process has stopped working, and must be started again. %s", cause)
        jobs.stopping.set()
        then()

    threading.Thread(target=watch, name="database watch", daemon=True).start()


def _outline() -> tuple[object, ...] | None:
    """What changes whenever the database is migrated, restored or replaced. None if it is away."""
    try:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SELECT count(*), sum(xmin::text::bigint) FROM django_migrations")
                return tuple(cursor.fetchone())
            cursor.execute(
                "SELECT count(*), max(id), (SELECT * FROM pragma_schema_version) "
                "FROM django_migrations"
            )
            file = Path(connection.settings_dict["NAME"]).stat()
            return (*cursor.fetchone(), file.st_ino, file.st_mtime_ns)
    except (DatabaseError, InterfaceError, OSError):
        return None
    finally:
        give_back()
        reset_queries()


def _why_unusable() -> str | None:
    """Empty if it is usable, and None if it is merely away."""
    # An open connection would go on reading a SQLite file that has been replaced.
    connection.close()
    try:
        _require_usable_database()
    except (DatabaseError, InterfaceError):
        return None
    except CommandError as error:
        return str(error)
    finally:
        connection.close()
        reset_queries()
    return ""


def end_with_parent() -> None:
    """A child whose parent was killed would otherwise keep the port for ever."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH_SECONDS)
        _end()

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def _end() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
