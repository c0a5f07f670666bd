"""Updates that the other bot has not taken."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings

from bot.beside import queue
from bot.beside.models import Forward
from pools.concerns import Concern, Rank, Survey, finder
from pools.kit.counts import counted

# Longer than a restart of the other bot takes, and shorter than a press is kept.
LONG_WAIT = timedelta(minutes=1)


@finder(Rank.NOTHING_ARRIVES)
def _forwards_waiting(survey: Survey) -> Iterator[Concern]:
    late = queue.pending().filter(received_at__lt=survey.now - LONG_WAIT)
    if number := late.count():
        yield Concern(
            "forwards_waiting",
            f"The other bot has kept {counted(number, 'update')} waiting for over a minute",
            _advice(),
            Forward,
            {"state__exact": Forward.State.WAITING},
            # An old one that an operator tries again is gone in a moment.
            confirm_for=timedelta(seconds=10),
        )


def _advice() -> str:
    if not settings.DIBS_FORWARD_URL:
        return "DIBS_FORWARD_URL is not set. Set it again, or drop them."
    tried = queue.pending().exclude(error="").order_by("-due_at").values_list("error", flat=True)
    cause = f"The last error: {error} " if (error := tried.first()) else ""
    return (
        f"{cause}Run `dibs doctor`, and read the other bot's log. If it fails on one update, "
        "drop that: the person's later ones wait for it."
    )


@finder(Rank.NEEDS_A_DECISION)
def _forwards_set_aside(survey: Survey) -> Iterator[Concern]:
    if number := Forward.objects.filter(state=Forward.State.SET_ASIDE).count():
        yield Concern(
            "forwards_set_aside",
            f"Dibs has set aside {counted(number, 'update')} for the other bot",
            "Each was refused for a day, or restored from a backup. Try it again, or drop it.",
            Forward,
            {"state__exact": Forward.State.SET_ASIDE},
        )
