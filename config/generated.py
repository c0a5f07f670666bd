"""Dibs's own files, which only their owner may read: the secrets that it makes, and SQLite's."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

SECRET_FILES = ("secret-key", "webhook-secret")
# The byte of a SQLite file's header that says whether it uses a write-ahead log.
JOURNAL_MODE_AT, WITHOUT_LOG = 18, b"\x01"


def private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"DIBS_DATA_DIR: cannot use {folder}: {error}") from None
    return folder


def make_private(*paths: Path) -> None:
    """A file that is missing, is another user's or is on a disk without modes is left as it is."""
    for path in paths:
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def make_database_private(file: Path) -> None:
    """SQLite gives the files that it makes later the mode of the database."""
    make_private(file, *_log_files(file))


def set_aside_stale_log(file: Path) -> None:
    """A backup may have been copied over a database whose write-ahead log still lies beside it.

    SQLite would apply that log to the backup, which would damage it and could remove its mark.
    Dibs writes a backup in the mode that has no such log, so the log cannot be the backup's own.
    """
    log, _ = _log_files(file)
    with suppress(OSError):
        if log.exists():
            with file.open("rb") as database:
                if database.read(JOURNAL_MODE_AT + 1)[JOURNAL_MODE_AT:] == WITHOUT_LOG:
                    log.rename(f"{log}.old")


def _log_files(file: Path) -> tuple[Path, Path]:
    return Path(f"{file}-wal"), Path(f"{file}-shm")


def generated_secret(folder: Path, name: str) -> str:
    path = private_folder(folder) / name
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            # Processes that start together race here. A link never replaces, so one of them
            # wins and all read the winner's secret.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
