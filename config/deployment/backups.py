"""The scheduled backups: dated folders in DIBS_BACKUP_DIR, of which the newest are kept.

The folder, and not the database, says when the next is due. So a backup is made at once if the
folder has been emptied. Backups that are older than the database were made of another one, which
may have been lost, and they are never deleted.
"""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from bot.models import Chore
from config.deployment import dumping
from config.generated import make_private
from pools.kit import jobs
from pools.models import Event

JOB = "backup"
# These rows among the background jobs only record a time, since the web server may not see the
# folder: that of the last backup, the one from which backups count as this database's own, and
# that of the newest backup of an earlier database.
LAST_MADE, OWN_SINCE, OF_EARLIER_DATABASE = "last backup", "backups since", "earlier database"
NAME = "dibs-%Y%m%dT%H%M%SZ"
DRAFT, LOCK = ".unfinished", ".lock"


class Busy(CommandError):
    """Another process is making one."""


def last_made_at() -> datetime | None:
    return _recorded(LAST_MADE)


def newest_of_earlier_database() -> str:
    """The name of its folder, or "" if every backup is of this database."""
    made_at = _recorded(OF_EARLIER_DATABASE)
    return made_at.strftime(NAME) if made_at else ""


def make_one() -> Path:
    with _locked_folder() as folder:
        return _add_to(folder)


def require_folder() -> None:
    with suppress(Busy), _locked_folder():
        pass


@jobs.chore(JOB, every=60)
def make_one_if_due() -> None:
    if not settings.BACKUP_DIR:
        return
    with suppress(Busy), _locked_folder() as folder:
        now = timezone.now()
        newest = max((at for at in _own_backups(folder) if at <= now), default=None)
        if newest and now - newest < settings.BACKUP_EVERY:
            _record(LAST_MADE, newest)
        else:
            _add_to(folder)


@contextmanager
def _locked_folder() -> Iterator[Path]:
    if not (folder := settings.BACKUP_DIR):
        raise CommandError("Name a new folder, or set DIBS_BACKUP_DIR.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / LOCK).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            make_private(folder / LOCK, *folder.glob("dibs-2*Z"), *folder.glob("dibs-2*Z/*"))
            yield folder
    except BlockingIOError:
        raise Busy(f"Another process is making a backup in {folder}.") from None
    except OSError as error:
        raise CommandError(f"DIBS_BACKUP_DIR: cannot use {folder}: {error}") from None


def _add_to(folder: Path) -> Path:
    """An old backup is deleted only when the new one is whole."""
    older = _own_backups(folder)
    now, draft = timezone.now().replace(microsecond=0), folder / DRAFT
    if now in older:
        raise Busy("A backup was made this very second.")
    shutil.rmtree(draft, ignore_errors=True)
    _require_room(folder, older[max(older)] if older else None)
    try:
        dumping.require_intact(dumping.back_up(draft))
        made = draft.rename(folder / now.strftime(NAME))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _record(LAST_MADE, now)
    for at in sorted(older, reverse=True)[settings.BACKUP_KEEP - 1 :]:
        # Renamed first, so that a crash leaves no half of a backup under a good name.
        shutil.rmtree(older[at].rename(draft))
    return made


def _require_room(folder: Path, last_backup: Path | None) -> None:
    """A failing backup is tried every minute, and must not fill the database's disk each time."""
    if last_backup:
        files, what = list(last_backup.iterdir()), "the last backup"
    elif connection.vendor == "sqlite":
        files, what = [Path(connection.settings_dict["NAME"])], "the database"
    else:
        return
    if (free := shutil.disk_usage(folder).free) < 2 * sum(file.stat().st_size for file in files):
        raise CommandError(
            f"{folder} has {free >> 20:,} MB free, less than twice {what}. "
            "Make room, or delete old backups and lower DIBS_BACKUP_KEEP."
        )


def _own_backups(folder: Path) -> dict[datetime, Path]:
    """Return the backups of this database, and record whether the folder has an earlier one's."""
    since, found = _own_since(), _whole_backups(folder)
    if earlier := [made_at for made_at in found if made_at < since]:
        _record(OF_EARLIER_DATABASE, max(earlier))
    else:
        Chore.objects.filter(pk=OF_EARLIER_DATABASE).delete()
    return {made_at: path for made_at, path in found.items() if made_at >= since}


def _own_since() -> datetime:
    """It is stored before the first backup, so that a restore brings it back with the rest."""
    if not (since := _recorded(OWN_SINCE)):
        # An older version stored no such time, so the age of its data has to tell.
        times = [timezone.now(), *Event.objects.order_by("pk").values_list("at", flat=True)[:1]]
        if last_made_at():
            times.append(MigrationRecorder(connection).migration_qs.earliest("applied").applied)
        _record(OWN_SINCE, since := min(times).replace(microsecond=0))
    return since


def _whole_backups(folder: Path) -> dict[datetime, Path]:
    """Anything else in the folder is the operator's, and is left alone."""
    found = {}
    for path in folder.iterdir():
        with suppress(ValueError):
            made_at = datetime.strptime(path.name, NAME).replace(tzinfo=UTC)
            if any((path / name).exists() for name in (dumping.SQLITE_FILE, dumping.DUMP_FILE)):
                found[made_at] = path
    return found


def _recorded(name: str) -> datetime | None:
    return Chore.objects.filter(pk=name).values_list("ran_at", flat=True).first()


def _record(name: str, at: datetime) -> None:
    due_at = at + settings.BACKUP_EVERY if name == LAST_MADE else at
    Chore.objects.update_or_create(pk=name, defaults={"ran_at": at, "due_at": due_at})
