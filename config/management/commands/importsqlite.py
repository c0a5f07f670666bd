import sqlite3
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
from django.apps import apps
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management import CommandError
from django.db import IntegrityError, connection, transaction
from django.db.models import Model

from config.deployment import readiness
from pools.kit import commands

# `migrate` fills these, under other ids than the file has. The file's rows replace them.
MADE_BY_MIGRATE = (ContentType, Permission, Group, Group.permissions.through)

quote = connection.ops.quote_name


class Command(commands.Command):
    """`dumpdata` would cut times to milliseconds, and `loaddata` holds the whole file in memory."""

    help = "Copy every row of a SQLite file into the empty PostgreSQL database at DATABASE_URL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="such as data/dibs.sqlite3")

    def handle(self, *, file: Path, **options: Any) -> None:
        if connection.vendor != "postgresql":
            raise CommandError("Set DATABASE_URL to the PostgreSQL database to copy into.")
        readiness.require_own_schema()
        models = [m for m in apps.get_models(include_auto_created=True) if not m._meta.proxy]
        try:
            address = f"{file.resolve().as_uri()}?mode=rw"
            with closing(sqlite3.connect(address, uri=True, timeout=1)) as source:
                _lock(source)
                with transaction.atomic():
                    _clear(models)
                    rows = sum(_copy(source, model) for model in models)
                    if _is_backup(source):
                        readiness.mark_as_backup()
        except (sqlite3.Error, IntegrityError) as error:
            cause = str(error).splitlines()[0]
            advice = " Stop Dibs first." if "locked" in cause else ""
            raise CommandError(f"Nothing was copied from {file}: {cause}.{advice}") from None
        self.stdout.write(f"Copied {rows:,} rows of {len(models)} tables.")


def _lock(source: sqlite3.Connection) -> None:
    # This fails while another process has the file open, whose later changes would be lost.
    source.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
    if (_migrations_of(source) ^ readiness.applied_migrations()) - {readiness.BACKUP_MARK}:
        raise CommandError("The file is of another version. Run `dibs migrate` on SQLite first.")


def _migrations_of(source: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(source.execute("SELECT app, name FROM django_migrations"))


def _is_backup(source: sqlite3.Connection) -> bool:
    (version,) = source.execute("PRAGMA schema_version").fetchone()
    is_marked = readiness.BACKUP_MARK in _migrations_of(source)
    return is_marked or version == readiness.SCHEMA_VERSION_OF_A_COPY


def _clear(models: list[type[Model]]) -> None:
    tables = ", ".join(quote(model._meta.db_table) for model in models)
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK {tables}")
        for model in models:
            if model not in MADE_BY_MIGRATE and model._base_manager.exists():
                raise CommandError(
                    f"The PostgreSQL database has rows in {model._meta.db_table}. "
                    "Use a new one, on which only `dibs migrate` has been run."
                )
        cursor.execute(f"TRUNCATE {tables}")


def _copy(source: sqlite3.Connection, model: type[Model]) -> int:
    """What Django stores in SQLite is valid input for PostgreSQL, so rows stream straight in."""
    table, key = model._meta.db_table, model._meta.pk.column
    columns = ", ".join(quote(str(field.column)) for field in model._meta.local_concrete_fields)
    with connection.cursor() as cursor:
        try:
            with cursor.copy(f"COPY {quote(table)} ({columns}) FROM STDIN") as target:
                for row in source.execute(f"SELECT {columns} FROM {quote(table)}"):
                    target.write_row(row)
        except psycopg.Error as error:
            cause = str(error).splitlines()[0]
            raise CommandError(
                f"Nothing was copied: a row of {table} is refused: {cause}"
            ) from None
        copied = int(cursor.rowcount)
        # SQLite's own counter, so that the id of a pruned row is not given again.
        counter = "SELECT seq FROM sqlite_sequence WHERE name = ? AND seq > 0"
        for (last,) in source.execute(counter, [table]):
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, key, last])
    return copied
