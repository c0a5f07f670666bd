"""The workers and their jobs."""

from collections.abc import Iterator

from django.conf import settings

from bot.models import Chore
from config.monitoring.figures import Figures
from config.monitoring.warnings.concern import Concern, Rank, finder


@finder(Rank.WORKERS)
def _workers(figures: Figures) -> Iterator[Concern]:
    if not figures.worker_is_alive:
        start = "a Celery worker and beat" if settings.CELERY_BROKER_URL else "`dibs work`"
        yield Concern(
            "no_worker",
            "No worker is running",
            f"Nothing is sent and no offer runs out until you start {start}. No work is lost.",
            Chore,
        )
    failing = Chore.objects.exclude(error="").order_by("name")
    # A failure to ask Telegram has a warning of its own.
    for chore in failing.exclude(name="webhook") if figures.profile.error else failing:
        yield Concern(
            f"chore_failing:{chore.name}",
            f"The background job “{chore.name}” fails",
            "Read its error and mend the cause. It is tried again by itself.",
            Chore,
        )
