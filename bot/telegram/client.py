"""Calls to the Bot API. Each is made once: nothing here retries."""

from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from bot.telegram.outcomes import Outcome


class TelegramError(CommandError):
    """For callers that cannot go on without a result. It ends a command with one line."""

    def __init__(self, method: str, outcome: Outcome) -> None:
        super().__init__(f"Telegram's {method} failed: {outcome.error}")
        self.outcome = outcome


def submit(
    method: str,
    params: dict[str, Any],
    *,
    timeout: float | None = None,
    not_before: float = 0.0,
    when_connected: Callable[[], Awaitable[None]] | None = None,
) -> Future[Outcome]:
    """Start a call, at `not_before` on the clock of `time.time()` if that is still to come.

    Nothing is written until `when_connected` has returned.
    """
    # Loading aiohttp takes a fifth of a command's time, and most commands make no call.
    from bot.telegram.transport import start_post

    token = settings.TELEGRAM_BOT_TOKEN
    url = f"{settings.TELEGRAM_API_URL}/bot{token}/{method}"
    timeout = timeout or settings.TELEGRAM_READ_TIMEOUT
    return start_post(
        url, token, params, timeout, not_before, settings.TELEGRAM_PROXY_URL, when_connected
    )


def fetch(method: str, *, wait: float = 15.0, **params: Any) -> Any:
    """Make a call, wait for it, and return its result or raise TelegramError."""
    outcome = submit(method, params, timeout=wait).result()
    if not outcome.ok:
        raise TelegramError(method, outcome)
    return outcome.result


def download(file_id: str, wait: float = 15.0) -> bytes:
    """Fetch a file that somebody has sent to the bot, or raise TelegramError."""
    from bot.telegram.transport import start_download

    path = fetch("getFile", wait=wait, file_id=file_id).get("file_path", "")
    url = f"{settings.TELEGRAM_API_URL}/file/bot{settings.TELEGRAM_BOT_TOKEN}/{path}"
    outcome = start_download(url, wait, settings.TELEGRAM_PROXY_URL).result()
    if not outcome.ok:
        raise TelegramError("download", outcome)
    return bytes(outcome.result)
