"""The scheduled backups."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.utils.timesince import timesince

from bot.models import Chore
from config.deployment import backups
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder

# Time to make one, so that a backup under way is not overdue.
GRACE = timedelta(hours=1)
# After a start, the first is being made.
CATCHING_UP = timedelta(minutes=15)


@finder(Rank.NEEDS_A_DECISION)
def _backups(figures: Figures) -> Iterator[Concern]:
    if not settings.BACKUP_DIR:
        return
    last = backups.last_made_at()
    if not last or figures.now - last > settings.BACKUP_EVERY + GRACE:
        age = last and timesince(last, figures.now, depth=1).replace("\N{NO-BREAK SPACE}", " ")
        yield Concern(
            "backup_overdue",
            f"The last backup is {age} old" if age else "No backup has been made yet",
            "See that a worker runs and has DIBS_BACKUP_DIR, or make one with `dibs backup`.",
            Chore,
            confirm_for=CATCHING_UP,
        )
