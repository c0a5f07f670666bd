"""What goes out in one call, what comes back, and how long that may take."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

# How long a leased delivery may wait for one of its endpoint's connections.
TURN_SECONDS = 3
TIMEOUT_SECONDS = 15
# The status decides. The body is read only to be shown, and so that the connection can be kept.
BODY_SECONDS = 1
LEASE = timedelta(seconds=TURN_SECONDS + TIMEOUT_SECONDS + BODY_SECONDS + 3)
BUSY = (429, 502, 503, 504)


@dataclass(frozen=True)
class Letter:
    url: str = field(repr=False)
    secrets: Sequence[str] = field(repr=False)
    uid: str
    body: bytes = field(repr=False)


@dataclass(frozen=True)
class Answer:
    seconds: float
    status: int | None = None
    # In Dibs's own words. Empty for a success.
    error: str = ""
    reply: str = ""
    retry_after: float = 0

    @property
    def is_unavailable(self) -> bool:
        """The endpoint is down or overloaded, which says nothing about the event."""
        return self.status is None or self.status in BUSY
