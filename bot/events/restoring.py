"""What events may have done since a backup was made."""

from contextlib import suppress

from bot.events import mailings, posts
from pools.events import dates
from pools.kit.jobs import PartlyFailed


def catch_up() -> None:
    """Make and queue all that is due, so that the restore pauses and doubts it with the rest."""
    # A failure has been logged, and must not keep the restore from pausing everything else.
    for work in (dates.make_due_dates, posts.post_due_dates, _queue_mailings):
        with suppress(PartlyFailed):
            work()


def _queue_mailings() -> None:
    while mailings.queue_due():
        pass
