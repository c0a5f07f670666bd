"""Copying a database and putting it back, with the databases' own tools."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

from config.rehearsal.postgres import find_binaries


def copy_without_a_mark(deployment, folder):
    """As an older version of Dibs did it, and as an operator's own script does."""
    folder.mkdir()
    if url := deployment.database_url:
        dump = [find_binaries() / "pg_dump", "-Fc", f"--file={folder / 'dibs.dump'}", url]
        subprocess.run(dump, check=True)
        return
    with (
        closing(sqlite3.connect(deployment.sqlite_file)) as live,
        closing(sqlite3.connect(folder / "dibs.sqlite3")) as copy,
    ):
        live.backup(copy)


def restore(postgres, folder):
    """Into a new database, whose address it returns."""
    url = postgres.create_database()
    options = ["--no-owner", "--exit-on-error", f"--dbname={url}"]
    subprocess.run([find_binaries() / "pg_restore", *options, folder / "dibs.dump"], check=True)
    return url


def copy_back(deployment, postgres, folder):
    if postgres:
        deployment.env["DATABASE_URL"] = restore(postgres, folder)
    else:
        shutil.copy(folder / "dibs.sqlite3", deployment.sqlite_file)
