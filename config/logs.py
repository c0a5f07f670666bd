import logging
import time

from django.conf import settings

from bot.telegram import proxies


class RedactingFormatter(logging.Formatter):
    """The last line of defence: libraries put URLs, and so the token, into their errors."""

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        token_secret = settings.TELEGRAM_BOT_TOKEN.partition(":")[2]
        own = [token_secret, settings.TELEGRAM_WEBHOOK_SECRET, settings.SECRET_KEY]
        own += settings.SECRET_KEY_FALLBACKS
        others = (settings.DIBS_FORWARD_SECRET, settings.DIBS_FORWARD_URL)
        for secret in (*others, *own, *proxies.secrets_of(settings.TELEGRAM_PROXY_URL)):
            # A very short secret protects nothing, and hiding it would shred every line.
            if len(secret) >= 8:
                line = line.replace(secret, "[hidden]")
        return line


class OnceAMinute(logging.Filter):
    """A job that fails every second would fill the disk with one traceback."""

    def __init__(self, name: str = "") -> None:
        super().__init__(name)
        self._minute = 0
        self._written: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name != self.name:
            return True
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._written = minute, set()
        is_new = record.getMessage() not in self._written
        self._written.add(record.getMessage())
        return is_new
