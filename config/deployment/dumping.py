"""One backup: a consistent copy of the database while Dibs runs, and the generated secrets."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import dj_database_url
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from psycopg import pq

from pools.kit import jobs

SQLITE_FILE, DUMP_FILE = "dibs.sqlite3", "dibs.dump"
SECRETS = ("secret-key", "webhook-secret")
NO_PG_DUMP = "pg_dump is not installed. Install PostgreSQL's client, such as postgresql-client."


def back_up(folder: Path) -> Path:
    """Makes the folder, and returns the database's file in it."""
    # Not `require_migrations`: the moment before an upgrade's `migrate` is a good one.
    if not connection.introspection.table_names():
        raise CommandError("The database holds no data. Check DIBS_DATA_DIR and DATABASE_URL.")
    is_sqlite = connection.vendor == "sqlite"
    # Under its real name only when whole, so that half a backup cannot be restored.
    draft = folder / "unfinished"
    try:
        folder.mkdir(mode=0o700, parents=True)
        try:
            for name in SECRETS:
                if (settings.DATA_DIR / name).exists():
                    shutil.copy(settings.DATA_DIR / name, folder)
            (_copy_sqlite if is_sqlite else _dump_postgresql)(draft)
            return draft.rename(folder / (SQLITE_FILE if is_sqlite else DUMP_FILE))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except (OSError, sqlite3.Error) as error:
        raise CommandError(f"Cannot back up to {folder}: {error}") from None


def require_intact(file: Path) -> None:
    """SQLite copies pages unread, damaged ones too. pg_dump reads every row, and would fail."""
    if file.name != SQLITE_FILE:
        return
    with closing(sqlite3.connect(file)) as copy, suppress(sqlite3.DatabaseError):
        if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return
    raise CommandError("The database is damaged. The older backups are kept: restore one.")


def client_version() -> int:
    """That of pg_dump, such as 15."""
    printed = subprocess.run([_pg_dump(), "--version"], capture_output=True, text=True).stdout
    if not (number := re.search(r"\d+", printed)):
        raise CommandError(NO_PG_DUMP)
    return int(number[0])


def dump_environment() -> dict[str, str]:
    """The connection goes in variables, because any user can read a command line."""
    if settings.BACKUP_DATABASE_URL:
        database = dict(dj_database_url.parse(settings.BACKUP_DATABASE_URL))
    elif settings.PGBOUNCER:
        # Its empty search path would stay on a connection that Dibs is given next.
        raise CommandError(
            "pg_dump cannot use PgBouncer. Set DIBS_BACKUP_DATABASE_URL to PostgreSQL itself."
        )
    else:
        database = dict(connection.settings_dict)
    given = {name.lower(): value for name, value in database.items()}
    given |= {"dbname": database["NAME"], **database.get("OPTIONS", {})}  # type: ignore[dict-item]
    return dict(os.environ) | {
        option.envvar.decode(): str(value)
        for option in pq.Conninfo.get_defaults()
        if option.envvar and (value := given.get(option.keyword.decode()))
    }


def _copy_sqlite(file: Path) -> None:
    with closing(sqlite3.connect(file)) as copy:
        connection.connection.backup(copy)


def _pg_dump() -> str:
    if program := shutil.which("pg_dump"):
        return program
    raise CommandError(NO_PG_DUMP)


def _dump_postgresql(file: Path) -> None:
    options = ["--format=custom", "--no-password", "--lock-wait-timeout=60s", f"--file={file}"]
    with subprocess.Popen(
        [_pg_dump(), *options], env=dump_environment(), stderr=subprocess.PIPE, errors="replace"
    ) as dump:
        while True:
            try:
                _, complaint = dump.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                if jobs.stopping.is_set():
                    dump.terminate()
    if dump.returncode:
        cause = complaint.partition("\n")[0].removeprefix("pg_dump: ").removeprefix("error: ")
        raise CommandError(f"pg_dump failed: {cause or 'it was stopped'}")
