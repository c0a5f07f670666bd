"""Whether this process can do its work, and whether its machine's disks and clock are in order."""

import logging
import shutil
import socket
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse

from bot.inbox import intake, reception
from bot.models import Chore, SeenUpdate
from pools import outages
from pools.kit import clock, jobs
from pools.kit.errors import describe_outage, is_disk_full, is_transient

logger = logging.getLogger(__name__)

MB = 2**20
DISK_IS_FULL = "The database's disk is full."
# A machine whose clock is wrong says so in a row of Background jobs, whose name begins like this.
CLOCK_OF = "clock of "
WRONG_CLOCK = timedelta(seconds=5)


@dataclass(frozen=True)
class Disk:
    # What Dibs keeps on it.
    use: str
    folder: Path
    free: int
    size: int

    @property
    def is_full(self) -> bool:
        return self.free < MB

    @property
    def is_nearly_full(self) -> bool:
        """The limit is a tenth of the disk, but at least 100 MB and at most 1 GB."""
        return self.free < min(max(self.size / 10, 100 * MB), 1024 * MB)


def disks() -> list[Disk]:
    """Those of this machine that Dibs writes to, each once. PostgreSQL's own cannot be seen."""
    folders = {"data": settings.DATA_DIR, "backups": settings.BACKUP_DIR}
    if connection.vendor == "sqlite":
        folders = {"database": Path(connection.settings_dict["NAME"]).parent, **folders}
    found: dict[int, Disk] = {}
    for use, folder in folders.items():
        if folder and folder.is_dir():
            usage = shutil.disk_usage(folder)
            found.setdefault(folder.stat().st_dev, Disk(use, folder, usage.free, usage.total))
    return list(found.values())


def database_disk_is_full() -> bool:
    failure = intake.recent_failure()
    if failure and is_disk_full(failure):
        return True
    return any(disk.use == "database" and disk.is_full for disk in disks())


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        # This reads a real table, so that a database that has not been migrated is not healthy.
        SeenUpdate.objects.exists()
        trouble = cause = _why_no_update_can_be_stored()
    except (DatabaseError, InterfaceError) as error:
        trouble = describe_outage(error) if is_transient(error) else "The database is not usable."
        cause = jobs.cause_of(error)
    if not trouble:
        return HttpResponse("ok\n", "text/plain")
    logger.warning("/healthz was answered with 503: %s", cause)
    return HttpResponse(f"{trouble}\n", "text/plain", 503)


def _why_no_update_can_be_stored() -> str:
    if database_disk_is_full():
        return DISK_IS_FULL
    return "Intake is stuck." if intake.shared_intake().is_stuck else ""


def note_listening() -> None:
    """Called by the web server every second. A gap in these notes counts as an outage."""
    is_failing = intake.recent_failure() or _why_no_update_can_be_stored()
    if not is_failing and reception.expects_webhooks() and not reception.deliveries_fail():
        outages.note_listening()


def report_clock() -> None:
    """Keep a row under Background jobs for as long as this machine's clock is wrong."""
    machine = socket.gethostname()
    row = Chore.objects.filter(pk=(name := f"{CLOCK_OF}{machine}"[:40]))
    # The query comes first, because taking a connection is what compares the clocks.
    was_wrong, behind = row.exists(), clock.correction()
    if abs(behind) >= WRONG_CLOCK:
        side = "behind" if behind > timedelta() else "ahead of"
        error = (
            f"The clock of {machine} is {abs(behind).total_seconds():,.0f} s {side} the database's"
        )
        state = {"error": error, "due_at": clock.now(), "ran_at": clock.now()}
        Chore.objects.update_or_create(pk=name, defaults=state)
    elif was_wrong:
        row.delete()
