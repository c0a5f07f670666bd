"""One backup: a consistent copy of the database while Dibs runs, and the generated secrets."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import dj_database_url
from django.apps import apps
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from psycopg import pq

from config.deployment import readiness
from config.generated import SECRET_FILES
from pools.kit import jobs

SQLITE_FILE, DUMP_FILE = "dibs.sqlite3", "dibs.dump"
# Their rows would let a reader of the backup log in, and a restore must not bring them back.
LOGIN_TABLES = ("django_session", "otp_static_statictoken")
# The schema, name and quoted full name of each table and view beside Dibs's own.
TABLES_IN_OUR_SCHEMA = """
    SELECT relnamespace::regnamespace::text, relname,
        relnamespace::regnamespace || '.' || quote_ident(relname)
    FROM pg_class
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relnamespace =
        (SELECT relnamespace FROM pg_class WHERE oid = 'django_migrations'::regclass)
"""
NO_PG_DUMP = "pg_dump is not installed. Install PostgreSQL's client, such as postgresql-client."


def back_up(folder: Path) -> Path:
    """Make the folder, and return the database's file in it."""
    # The schema may be an older one, since a good time for a backup is just before `migrate`.
    if not readiness.applied_migrations():
        raise CommandError("The database holds no data. Check DIBS_DATA_DIR and DATABASE_URL.")
    is_sqlite = connection.vendor == "sqlite"
    # The file gets its real name only when it is whole, so that half a backup cannot be restored.
    draft = folder / "unfinished"
    try:
        folder.mkdir(mode=0o700, parents=True)
        try:
            for name in SECRET_FILES:
                if (settings.DATA_DIR / name).exists():
                    shutil.copy(settings.DATA_DIR / name, folder)
            draft.touch(mode=0o600)
            (_copy_sqlite if is_sqlite else _dump_postgresql)(draft)
            return draft.rename(folder / (SQLITE_FILE if is_sqlite else DUMP_FILE))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except (OSError, sqlite3.Error) as error:
        raise CommandError(f"Cannot back up to {folder}: {error}") from None


def require_intact(file: Path) -> None:
    """SQLite copies damaged pages without noticing. pg_dump reads every row, and so would fail."""
    if file.name != SQLITE_FILE:
        return
    with closing(sqlite3.connect(file)) as copy, suppress(sqlite3.DatabaseError):
        if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return
    raise CommandError("The database is damaged. The older backups are kept: restore one.")


def client_version() -> int:
    """The major version of pg_dump, such as 15."""
    printed = subprocess.run([_pg_dump(), "--version"], capture_output=True, text=True).stdout
    if not (number := re.search(r"\d+", printed)):
        raise CommandError(NO_PG_DUMP)
    return int(number[0])


def try_pg_dump() -> None:
    """Connect and lock the tables as a backup would, but read no rows."""
    _run_pg_dump("--schema-only")


def _dump_environment() -> dict[str, str]:
    """The connection goes in variables, because any user can read a command line."""
    if settings.BACKUP_DATABASE_URL:
        database = dict(dj_database_url.parse(settings.BACKUP_DATABASE_URL))
    elif settings.PGBOUNCER:
        # pg_dump empties the search path, and the pooler would hand that connection on to Dibs.
        raise CommandError(
            "pg_dump cannot use PgBouncer. Set DIBS_BACKUP_DATABASE_URL to PostgreSQL itself."
        )
    else:
        database = dict(connection.settings_dict)
    given = {name.lower(): database.get(name) for name in ("HOST", "PORT", "USER", "PASSWORD")}
    given |= {"dbname": database["NAME"], **database.get("OPTIONS", {})}  # type: ignore[dict-item]
    return dict(os.environ) | {
        option.envvar.decode(): str(value)
        for option in pq.Conninfo.get_defaults()
        if option.envvar and (value := given.get(option.keyword.decode()))
    }


def _copy_sqlite(file: Path) -> None:
    with closing(sqlite3.connect(file)) as copy:
        connection.connection.backup(copy)
        # See `config.generated.set_aside_stale_log` for the journal's mode.
        copy.executescript("PRAGMA journal_mode=DELETE; PRAGMA secure_delete=ON")
        with copy:
            copy.execute(
                "INSERT INTO django_migrations (app, name, applied) VALUES (?, ?, datetime())",
                readiness.BACKUP_MARK,
            )
            for table in set(LOGIN_TABLES) & set(connection.introspection.table_names()):
                copy.execute(f"DELETE FROM {table}")


def _pg_dump() -> str:
    if program := shutil.which("pg_dump"):
        return program
    raise CommandError(NO_PG_DUMP)


def _dump_postgresql(file: Path) -> None:
    left_out = [f"--exclude-table-data=*.{table}" for table in LOGIN_TABLES]
    _run_pg_dump("--format=custom", f"--file={file}", *left_out)


def _run_pg_dump(*options: str) -> None:
    with subprocess.Popen(
        [_pg_dump(), "--no-password", "--lock-wait-timeout=60s", *options, *_own_tables_only()],
        env=_dump_environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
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


def _own_tables_only() -> list[str]:
    """The options that leave out what other programs keep in the same database."""
    with connection.cursor() as cursor:
        cursor.execute(TABLES_IN_OUR_SCHEMA)
        relations = cursor.fetchall()
    schema, own = relations[0][0], _own_tables()
    ours = [pattern for _, table, pattern in relations if table in own]
    if schema == "public":
        return ["--strict-names", *(f"--table={pattern}" for pattern in ours)]
    # Only a dump of a whole schema creates it again, which every schema but `public` needs.
    theirs = [pattern for _, table, pattern in relations if table not in own]
    return ["--strict-names", f"--schema={schema}", *(f"--exclude-table={p}" for p in theirs)]


def _own_tables() -> set[str]:
    """Before an upgrade's `migrate`, these are the tables of the older version."""
    applied = readiness.applied_migrations()
    readiness.require_no_newer_schema(applied)
    if readiness.known_migrations() <= applied:
        models = apps.get_models(include_auto_created=True)
    else:
        loader = MigrationLoader(None)
        state = loader.graph.make_state([key for key in applied if key in loader.graph.nodes])
        models = state.apps.get_models(include_auto_created=True)
    return {"django_migrations", *(model._meta.db_table for model in models)}
