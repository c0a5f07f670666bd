"""What the end of a call proves. This is the only place that reads Telegram's errors."""

import enum
import json
import re
from dataclasses import dataclass
from typing import Any

# Telegram retries its own failures for about 7 s and then reports them as a 429, by which time
# the message may have gone out.
SLOW_429_SECONDS = 7.0
DEFAULT_RETRY_AFTER = 5

# The server turns most of the core's waits into a 429, and passes on any that it does not know.
_CORE_WAIT = re.compile(r"(?:SLOWMODE|FLOOD|FLOOD_PREMIUM)_WAIT(?:_(\d{1,7}))?|MSG_WAIT_FAILED")
# A 400 with any of these words is about the chat, the bot or the message that is to be edited.
_NOT_ABOUT_FORM = (
    *("chat not found", "user not found", "peer_", "channel_", "chat_id", "deactivated"),
    *("rights", "chat_admin", "_forbidden", "chat_restricted", "banned", "frozen", "upgraded"),
    *("topic", "thread not found", "payment_required", "privacy_premium", "balance_too_low"),
    *("message to edit", "message to be replied", "can't be edited", "message_id_invalid"),
    *("edit_time_expired", "message_author", "not modified", "floodskip"),
)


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

    @property
    def may_be_about_form(self) -> bool:
        """Words that are not known count as such, because Telegram adds limits without notice."""
        is_bad_request = self.verdict is Verdict.REFUSED and self.status == 400
        return is_bad_request and not self.migrate_to and not self.says(*_NOT_ABOUT_FORM)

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
    if 400 <= status < 500 and (wait := _CORE_WAIT.search(error)):
        retry_after = int(wait[1] or 0) or retry_after
        return Outcome(Verdict.FLOODED, seconds, status, error, retry_after=retry_after)
    # The last two are said of a bot that has left this server, or that belongs to another one.
    if status in (401, 404, 421) or (status == 400 and error.lower().endswith("logged out")):
        return Outcome(Verdict.UNAUTHORIZED, seconds, status, error)
    if 400 <= status < 500:
        return Outcome(Verdict.REFUSED, seconds, status, error, migrate_to=migrate_to)
    return Outcome(Verdict.UNKNOWN, seconds, status, error)
