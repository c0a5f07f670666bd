"""What events may have done since a backup was made."""

from contextlib import suppress
from functools import partial

from bot.events import mailings, posts
from pools.events import dates
from pools.kit import chunks
from pools.kit.jobs import PartlyFailed


def catch_up() -> None:
    """Make and queue all that is due, so the restore pauses it, or marks it unknown, too."""
    # A failure has been logged, and must not keep the restore from pausing everything else.
    for work in (
        dates.make_due_dates,
        posts.post_due_dates,
        partial(chunks.run, mailings.queue_due),
    ):
        with suppress(PartlyFailed):
            work()
