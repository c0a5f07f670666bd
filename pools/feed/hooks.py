"""Where the feed joins the core."""

from collections.abc import Iterable

from pools.feed import positions
from pools.subjects import Subject


class Feed(Subject):
    def audit_all(self) -> Iterable[str]:
        return (f"the feed: {problem}" for problem in positions.problems())
