"""What the end of a call proves. This is the only place that reads Telegram's errors."""

import enum
import json
from dataclasses import dataclass
from typing import Any

# Telegram retries its own failures for about 7 s and then reports them as a 429, by which time
# the message may have gone out.
SLOW_429_SECONDS = 7.0
DEFAULT_RETRY_AFTER = 5


class Verdict(enum.Enum):
    SENT = "sent"
    # Provably not sent:
    UNREACHABLE = "unreachable"
    FLOODED = "flooded"
    UNAUTHORIZED = "unauthorized"
    REFUSED = "refused"
    # It may or may not have taken effect:
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Outcome:
    verdict: Verdict
    seconds: float = 0.0
    status: int | None = None
    error: str = ""
    result: Any = None
    retry_after: int = 0
    migrate_to: int | None = None

    @property
    def ok(self) -> bool:
        return self.verdict is Verdict.SENT

    @property
    def is_answer(self) -> bool:
        """Telegram heard the call, and made it or refused it."""
        return self.ok or (self.verdict is Verdict.REFUSED and self.status is not None)

    def says(self, *phrases: str) -> bool:
        """Descriptions are no stable interface, so they are matched loosely."""
        return any(phrase.lower() in self.error.lower() for phrase in phrases)


def judge(status: int, body: bytes, seconds: float) -> Outcome:
    try:
        # Callback data reaches getUpdates as the raw bytes that a client sent.
        envelope = json.loads(body.decode(errors="replace"))
        if status == 200 and envelope["ok"] is True:
            return Outcome(Verdict.SENT, seconds, status, result=envelope["result"])
        error = str(envelope["description"])[:500].replace("\0", " ")
        parameters = envelope.get("parameters") or {}
        retry_after = int(parameters.get("retry_after") or DEFAULT_RETRY_AFTER)
        migrate_to = int(parameters.get("migrate_to_chat_id") or 0) or None
    except (ValueError, TypeError, KeyError, AttributeError):
        # Not Telegram's own envelope: a proxy's page says nothing of what the server did.
        pause = DEFAULT_RETRY_AFTER if status == 429 else 0
        error = f"HTTP {status} with an unreadable body"
        return Outcome(Verdict.UNKNOWN, seconds, status, error, retry_after=pause)

    if status == 429:
        verdict = Verdict.FLOODED if seconds < SLOW_429_SECONDS else Verdict.UNKNOWN
        return Outcome(verdict, seconds, status, error, retry_after=retry_after)
    if status in (401, 404):
        return Outcome(Verdict.UNAUTHORIZED, seconds, status, error)
    if 400 <= status < 500:
        return Outcome(Verdict.REFUSED, seconds, status, error, migrate_to=migrate_to)
    return Outcome(Verdict.UNKNOWN, seconds, status, error)
