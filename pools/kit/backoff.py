"""How long to wait before trying again what keeps failing."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Backoff:
    """A wait that grows from the shortest to the longest, both given in seconds."""

    shortest: float
    longest: float

    def after_failures(self, failures: int) -> timedelta:
        """The first failure gets the shortest wait, and each further one doubles it."""
        return self._within(self.shortest * 2 ** min(max(failures - 1, 0), 30))

    def after_lasting(self, trouble: timedelta, share: float) -> timedelta:
        """A share of the time that the trouble has lasted, for when many processes are trying."""
        return self._within(trouble.total_seconds() * share)

    def _within(self, seconds: float) -> timedelta:
        return timedelta(seconds=min(max(seconds, self.shortest), self.longest))
