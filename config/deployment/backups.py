"""The scheduled backups: dated folders in DIBS_BACKUP_DIR, of which the newest are kept.

The folder says when the next is due, so an emptied one or a restored database misleads nobody.
"""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from bot.models import Chore
from config.deployment import dumping
from pools.kit import jobs

JOB = "backup"
# Like the heartbeat, a row that only records: the web server may not see the folder.
LAST_MADE = "last backup"
NAME = "dibs-%Y%m%dT%H%M%SZ"
DRAFT, LOCK = ".unfinished", ".lock"


class Busy(CommandError):
    """Another process is making one."""


def jobs_in_use() -> list[str]:
    return [JOB] if settings.BACKUP_DIR else []


def last_made_at() -> datetime | None:
    return Chore.objects.filter(pk=LAST_MADE).values_list("ran_at", flat=True).first()


def make_one() -> Path:
    with _held_folder() as folder:
        return _add_to(folder)


def require_folder() -> None:
    with suppress(Busy), _held_folder():
        pass


@jobs.chore(JOB, every=60)
def make_one_if_due() -> None:
    if not settings.BACKUP_DIR:
        return
    with suppress(Busy), _held_folder() as folder:
        now = timezone.now()
        newest = max((at for at in _whole_ones(folder) if at <= now), default=None)
        if newest and now - newest < settings.BACKUP_EVERY:
            _record(newest)
        else:
            _add_to(folder)


@contextmanager
def _held_folder() -> Iterator[Path]:
    if not (folder := settings.BACKUP_DIR):
        raise CommandError("Name a new folder, or set DIBS_BACKUP_DIR.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / LOCK).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield folder
    except BlockingIOError:
        raise Busy(f"Another process is making a backup in {folder}.") from None
    except OSError as error:
        raise CommandError(f"DIBS_BACKUP_DIR: cannot use {folder}: {error}") from None


def _add_to(folder: Path) -> Path:
    """An old one goes only when the new one is whole."""
    now, draft, older = timezone.now().replace(microsecond=0), folder / DRAFT, _whole_ones(folder)
    if now in older:
        raise Busy("A backup was made this very second.")
    shutil.rmtree(draft, ignore_errors=True)
    if older:
        _require_room(folder, like=older[max(older)])
    try:
        dumping.require_intact(dumping.back_up(draft))
        made = draft.rename(folder / now.strftime(NAME))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _record(now)
    for at in sorted(older, reverse=True)[settings.BACKUP_KEEP - 1 :]:
        # Renamed first, so that a crash leaves no half of a backup under a good name.
        shutil.rmtree(older[at].rename(draft))
    return made


def _require_room(folder: Path, like: Path) -> None:
    """A failing backup is tried every minute, and must not fill the database's disk each time."""
    needed = 2 * sum(file.stat().st_size for file in like.iterdir())
    if (free := shutil.disk_usage(folder).free) < needed:
        raise CommandError(
            f"{folder} has {free >> 20:,} MB free, less than twice the last backup. "
            "Make room, or delete old backups and lower DIBS_BACKUP_KEEP."
        )


def _whole_ones(folder: Path) -> dict[datetime, Path]:
    """Anything else in the folder is the operator's, and is left alone."""
    found = {}
    for path in folder.iterdir():
        with suppress(ValueError):
            made_at = datetime.strptime(path.name, NAME).replace(tzinfo=UTC)
            if any((path / name).exists() for name in (dumping.SQLITE_FILE, dumping.DUMP_FILE)):
                found[made_at] = path
    return found


def _record(made_at: datetime) -> None:
    times = {"ran_at": made_at, "due_at": made_at + settings.BACKUP_EVERY}
    Chore.objects.update_or_create(pk=LAST_MADE, defaults=times)
