"""Finding out, before a migration, whether another process of Dibs is using the database.

The evidence is an open connection. The system closes those of a process that is killed, so a dead
process blocks nothing.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

import psycopg
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from config.deployment.readiness import applied_migrations
from config.deployment.running import disconnect

# Time for a short command to end, and for the server to notice a connection that has just closed.
PATIENCE_SECONDS = 3
# A live process reads the database more often than this.
QUIET_SECONDS = 2
# The versions of Dibs from before this migration gave their connections no name.
FIRST_TO_NAME_CONNECTIONS = ("config", "0005_restore_steps")
# PgBouncer keeps a server connection open after its client has died, so there only use counts.
OTHER_CONNECTIONS = """
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND pid != pg_backend_pid()
        AND backend_type = 'client backend' AND application_name = ANY(%s)
        AND (NOT %s OR state != 'idle' OR state_change > clock_timestamp() - %s * interval '1 s')
"""


def require_no_other_process() -> None:
    # A pooler may clear a connection's name after each transaction.
    gives_names = FIRST_TO_NAME_CONNECTIONS in applied_migrations() and not settings.PGBOUNCER
    disconnect()
    if connection.vendor == "sqlite":
        is_alone = _comes_true(_file_is_unused)
    else:
        params = connection.get_connection_params()
        # All looks share one transaction, so that a pooler gives them one server connection.
        with psycopg.connect(**params) as own:
            names = [name for (name,) in own.execute("SHOW application_name")]
            names += [] if gives_names else [""]
            if settings.PGBOUNCER:
                # This may take the very connection that the other process last used, so that
                # process needs time to show up on another.
                own.execute("SELECT pg_sleep(%s)", [QUIET_SECONDS])
            is_alone = _comes_true(partial(_has_no_other_connection, own, names))
    if not is_alone:
        raise CommandError(
            "Nothing was migrated, because another process is using the database. An older "
            "version of Dibs would fail on the new tables, so stop its server, workers and "
            "poller first. If that process is not Dibs, run `dibs migrate --ignore-running`."
        )


def _comes_true(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _file_is_unused() -> bool:
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as file:
        try:
            # With a write-ahead log, this fails while any other connection has the file open.
            file.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return False
    return True


def _has_no_other_connection(own: psycopg.Connection, names: list[str]) -> bool:
    own.execute("SELECT pg_stat_clear_snapshot()")
    return not own.execute(OTHER_CONNECTIONS, [names, settings.PGBOUNCER, QUIET_SECONDS]).fetchone()
