"""What each step of a live check met, and a report of it that can be shown to anybody."""

import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from bot.models import Attempt, Message
from bot.outbox.plainer import quotable
from bot.registration import webhook_url
from bot.telegram.client import TelegramError
from bot.telegram.forms import describe
from config.monitoring.doctor import Doubt
from config.version import VERSION

EARLIER = "Telegram had refused that shortly before."
# An error of Telegram's can quote a link, a username or an id from the call.
_IDENTIFYING = re.compile(r"\S+://\S*|\S*t\.me/\S*|@\w+|\d{6,}\S*")


@dataclass
class Result:
    step: str
    verdict: str = ""
    # Each names a method, and gives the status and the words with which Telegram answered it.
    errors: list[str] = field(default_factory=list)
    # The parts that a message had to do without before Telegram took it.
    left_out: list[str] = field(default_factory=list)

    def record(self, step: Callable[[], str], judged: list[Message]) -> str:
        """Take the step, which fills `judged`. If it needed a plainer form, that is a doubt."""
        try:
            said = step()
        except (CommandError, Doubt) as error:
            if isinstance(cause := error.__cause__ or error, TelegramError):
                self.errors.append(_error("the call", cause.outcome.status, cause.outcome.error))
            raise
        finally:
            for message in judged:
                self._note(message)
        if self.left_out:
            why = f"Telegram said: {'; '.join(self.errors)}." if self.errors else EARLIER
            raise Doubt(f"{said} It had to go without {describe(self.left_out)}. {why}")
        return said

    def _note(self, message: Message) -> None:
        failed = message.attempts.exclude(result=Attempt.Result.SENT).order_by("number")
        errors = (
            _error(message.method, each.status, quotable(each.error, message)) for each in failed
        )
        self.errors = list(dict.fromkeys([*self.errors, *errors]))
        self.left_out += message.left_out.split()


def bug_report(results: Sequence[Result], chat_type: str) -> str:
    """It has no token, secret, code or address, and names no bot, chat or person."""
    is_official = urlsplit(settings.TELEGRAM_API_URL).hostname == "api.telegram.org"
    lines = [
        "For a bug report. It has no secret in it, and names no bot, chat or person.",
        f"  Dibs {VERSION}, Python {platform.python_version()}, {connection.display_name}",
        f"  Zone {settings.TIME_ZONE}, language {settings.DIBS_LANGUAGE}, chat type {chat_type}",
        f"  Bot API: {'the official one' if is_official else 'another server'}, "
        f"{'through a proxy' if settings.TELEGRAM_PROXY_URL else 'direct'}, "
        f"updates by {'webhook' if webhook_url() else 'polling'}",
    ]
    for result in results:
        plainer = [f"sent without {' '.join(result.left_out)}"] if result.left_out else []
        details = "; ".join([*plainer, *result.errors])
        lines.append(f"  {result.step}: {result.verdict}" + (f" ({details})" if details else ""))
    return "\n".join(lines)


def _error(method: str, status: int | None, words: str) -> str:
    # Without a status the words are the network's, and can name a proxy or a host.
    if status is None:
        return f"{method} got no answer"
    return f"{method} got {status} “{_IDENTIFYING.sub('…', words)}”"
