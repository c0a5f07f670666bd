"""The workers and their jobs."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings

from bot.models import Chore
from config.monitoring import health
from config.monitoring.figures import Figures
from pools.concerns import Concern, Rank, finder

MAIL_JOB = "alerts"
CHAT_JOB = "chat alerts"
CURES = {
    MAIL_JOB: "Warnings are not being mailed. Check EMAIL_URL and the mail server.",
    CHAT_JOB: "Warnings do not reach the operators' chat. Check DIBS_ALERT_CHAT, "
    "and that the bot may write there.",
}
# The web server can be up this long before a worker that was started with it.
SLOW_START = timedelta(seconds=15)
# A job that lost a deadlock has succeeded by then.
SECOND_TRY = timedelta(seconds=5)


@finder(Rank.WORKERS)
def _workers(figures: Figures) -> Iterator[Concern]:
    # A worker cannot write its heartbeat to a full disk, which has a warning of its own.
    if not figures.worker_is_alive and not health.database_disk_is_full():
        start = "a Celery worker and beat" if settings.CELERY_BROKER_URL else "`dibs work`"
        yield Concern(
            "no_worker",
            "No worker is running",
            f"Nothing is sent and no offer runs out until you start {start}. No work is lost.",
            Chore,
            confirm_for=SLOW_START,
        )
    failing = (
        Chore.objects.exclude(error="").exclude(name__startswith=health.CLOCK_OF).order_by("name")
    )
    # A failure to ask Telegram has a warning of its own.
    for chore in failing.exclude(name="webhook") if figures.profile.error else failing:
        yield Concern(
            f"chore_failing:{chore.name}",
            f"The background job “{chore.name}” fails",
            f"{CURES.get(chore.name, 'Read its error and mend the cause.')} "
            "It is tried again by itself.",
            Chore,
            confirm_for=SECOND_TRY,
        )
