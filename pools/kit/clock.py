"""The time by the database's clock, so that all machines agree on when a deadline has passed."""

from datetime import datetime, timedelta

from django.utils import timezone

# A machine's clock that is off by less than this is used as it is.
TOLERANCE = timedelta(seconds=1)

_correction = timedelta()


def now() -> datetime:
    """It makes no query. The correction is measured when a connection is taken."""
    return timezone.now() + _correction


def correction() -> timedelta:
    """How far this machine's clock is behind the database's. It is negative if it is ahead."""
    return _correction


def compare(asked_at: datetime, database_time: datetime, answered_at: datetime) -> None:
    """The database read its clock at some moment between the two readings of this machine's.

    That gives only a range for the correction, and a wide one if the answer was slow. So the
    correction moves no further than it must to lie within the range.
    """
    global _correction
    within = min(max(_correction, database_time - answered_at), database_time - asked_at)
    _correction = within if abs(within) >= TOLERANCE else timedelta()
