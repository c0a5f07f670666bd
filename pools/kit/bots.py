"""Which bot a row belongs to. Chats, message ids and charges do not carry over to another bot."""

from django.conf import settings
from django.db.models import Q


def bot_id() -> int:
    """The part of the token that survives its rotation. 0 with no token."""
    return int(settings.TELEGRAM_BOT_TOKEN.partition(":")[0] or 0)


def is_this_bot(other: int) -> bool:
    """What was written with no token is any bot's, and with no token every bot is this one."""
    return not bot_id() or other in (0, bot_id())


def of_this_bot(field: str = "bot_id") -> Q:
    return Q((f"{field}__in", [0, bot_id()])) if bot_id() else Q((f"{field}__gte", 0))
