"""The scheduled backups, and the steps that are left after a restore."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.utils.timesince import timesince

from bot.models import Chore
from config.deployment import backups
from config.models import RestoreStep
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder
from pools.kit.counts import counted

# Making a backup takes time, and one that is under way is not overdue.
GRACE = timedelta(hours=1)
# After a start, an alert waits this long for the first backup.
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
            "See that a worker runs and can write to DIBS_BACKUP_DIR, or run `dibs backup`.",
            Chore,
            confirm_for=CATCHING_UP,
        )
    if name := backups.newest_of_earlier_database():
        yield Concern(
            "backups_of_earlier_database",
            "There are backups from before this database began, so its data may have been lost",
            f"They are kept, and the newest is {name}. If pools or people are missing, stop Dibs "
            "and restore it. If not, move it and the older ones out of DIBS_BACKUP_DIR.",
            Chore,
        )


@finder(Rank.NOTHING_LEAVES)
def _restore_steps(figures: Figures) -> Iterator[Concern]:
    if left := RestoreStep.objects.filter(done_at=None).count():
        yield Concern(
            "restored",
            f"Dibs was restored from a backup, with {counted(left, 'step')} left to do",
            "It has forgotten what happened since the backup. Go through the steps before you "
            "resume sending or a pool, and mark each as done.",
            RestoreStep,
        )
