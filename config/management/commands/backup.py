import shutil
import sqlite3
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from pools.kit import commands


class Command(commands.Command):
    help = (
        "Copy the SQLite database and the generated secrets to a new folder. Dibs may be running."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="must not exist yet")

    def handle(self, *, folder: Path, **options: Any) -> None:
        if connection.vendor != "sqlite":
            raise CommandError("This command is for SQLite. Back PostgreSQL up with pg_dump.")
        # Not `require_migrations`: the moment before an upgrade's `migrate` is a good one.
        if not connection.introspection.table_names():
            raise CommandError(f"{settings.DATA_DIR} holds no data. Check DIBS_DATA_DIR.")
        try:
            folder.mkdir(mode=0o700, parents=True)
            for name in ("secret-key", "webhook-secret"):
                if (settings.DATA_DIR / name).exists():
                    shutil.copy(settings.DATA_DIR / name, folder)
            # Under its real name only when whole, so that half a backup cannot be restored.
            draft = folder / "unfinished"
            with closing(sqlite3.connect(draft)) as copy:
                connection.connection.backup(copy)
            draft.rename(folder / "dibs.sqlite3")
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"Cannot back up to {folder}: {error}") from None
        self.stdout.write(f"Backed up to {folder}.")
