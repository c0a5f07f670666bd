"""The machines that Dibs runs on: their disks and their clocks."""

from collections.abc import Iterator

from django.template.defaultfilters import filesizeformat

from bot.models import Chore
from config.monitoring import health
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder

WHEN_FULL = (
    "While the database's disk is full, Dibs takes no updates and sends nothing. Telegram keeps "
    "messages for 24 hours, and people get back the time that they lose on an offer or a hold."
)


@finder(Rank.WORKERS)
def _disks(figures: Figures) -> Iterator[Concern]:
    low = [disk for disk in health.disks() if disk.is_nearly_full]
    if health.database_disk_is_full() and not any(d.use == "database" and d.is_full for d in low):
        advice = f"Delete files on the database's machine, or enlarge its disk. {WHEN_FULL}"
        yield Concern("disk_full:server", health.DISK_IS_FULL.rstrip("."), advice, Chore)
    for disk in low:
        left = "is full" if disk.is_full else f"has only {filesizeformat(disk.free)} left"
        yield Concern(
            f"disk_full:{disk.use}",
            f"The disk of {disk.folder}, which holds Dibs's {disk.use}, {left}",
            f"Delete files on it, such as old logs or backups, or enlarge it. {WHEN_FULL}",
            Chore,
        )


@finder(Rank.WORKERS)
def _clocks(figures: Figures) -> Iterator[Concern]:
    for row in Chore.objects.filter(name__startswith=health.CLOCK_OF).order_by("name"):
        yield Concern(
            f"wrong_clock:{row.name.removeprefix(health.CLOCK_OF)}",
            row.error,
            "Switch on network time (NTP) on that machine and on the database's. Offers and holds "
            "go by the database's clock, but sending can be held up.",
            Chore,
        )
