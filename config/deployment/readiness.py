"""Whether this process may use the database: its schema must be ours, and it must be no backup.

A backup has forgotten what happened after it was made, and would give out codes and send messages
a second time. So nothing serves from one until `afterrestore` has made it safe.

The mark of a backup is a row in Django's table of migrations, because that is the one table which
every version of Dibs has. Not every backup has the row: pg_dump cannot add one, and neither did
older versions of Dibs or an operator's own tools. Those are recognised by `_is_fresh_copy`.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from django.apps import apps
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

BACKUP_MARK = ("backup", "not_made_safe")
OWN_APPS = ("bot", "config", "pools")
# SQLite counts the changes to a file's schema, and starts the count of a copy again at this value.
SCHEMA_VERSION_OF_A_COPY = 1


def applied_migrations() -> set[tuple[str, str]]:
    recorder = MigrationRecorder(connection)
    return set(recorder.migration_qs.values_list("app", "name")) if recorder.has_table() else set()


@cache
def known_migrations() -> frozenset[tuple[str, str]]:
    """Read from the names of the files, since importing them would slow every command down."""
    known = set()
    for app in apps.get_app_configs():
        try:
            package = import_module(str(MigrationLoader.migrations_module(app.label)[0]))
        except ModuleNotFoundError:
            continue
        known |= {(app.label, module.name) for module in iter_modules(package.__path__)}
    return frozenset(known)


def require_no_newer_schema(applied: set[tuple[str, str]]) -> None:
    if any(app in OWN_APPS for app, _ in applied - known_migrations()):
        raise CommandError(
            "The database has been migrated by a newer version of Dibs. Run that version, "
            "or restore a backup from before the upgrade."
        )


def require_own_schema() -> None:
    applied = applied_migrations()
    require_no_newer_schema(applied)
    if known_migrations() - applied:
        raise CommandError("The database is not up to date. Run the `migrate` command.")


def require_no_backup() -> None:
    if is_backup():
        raise CommandError(
            "The database is a restored backup, and has not been made safe. Run `dibs "
            "afterrestore`. If Dibs has not run since this copy was made, add --nothing-lost."
        )


def is_backup() -> bool:
    applied = applied_migrations()
    return BACKUP_MARK in applied or (len(applied) > 1 and _is_fresh_copy())


def mark_as_backup() -> None:
    app, name = BACKUP_MARK
    MigrationRecorder(connection).migration_qs.get_or_create(app=app, name=name)


@transaction.atomic
def mark_as_safe() -> None:
    """Remove the mark, and make a change after which the database is no longer a fresh copy."""
    migrations = MigrationRecorder(connection).migration_qs
    migrations.filter(app=BACKUP_MARK[0], name=BACKUP_MARK[1]).delete()
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("CREATE TABLE config_made_safe (id)")
            cursor.execute("DROP TABLE config_made_safe")
    else:
        migrations.earliest("pk").save()


def _is_fresh_copy() -> bool:
    """A migration ends this state, so `migrate` first writes down the mark."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA schema_version")
            return bool(cursor.fetchone()[0] == SCHEMA_VERSION_OF_A_COPY)
        # `migrate` records each migration in its own transaction. A restore loads all in one.
        cursor.execute("SELECT count(DISTINCT xmin::text) FROM django_migrations")
        return bool(cursor.fetchone()[0] == 1)
