"""The kinds of update to ask Telegram for."""

from typing import Any

from django.conf import settings

from bot.telegram.updates import KINDS


def kinds_to_ask(webhook_info: dict[str, Any]) -> list[str]:
    """Dibs's own and, beside another bot, those that Telegram remembers it to have asked for."""
    if not settings.DIBS_FORWARD_URL:
        return list(KINDS)
    theirs = webhook_info.get("allowed_updates")
    # An empty list keeps Telegram's default, which has all of Dibs's.
    return list(dict.fromkeys([*theirs, *KINDS])) if theirs else []
