"""Which bot this is. Reading it makes no network call; `bot.registration` keeps it fresh."""

from django.conf import settings

from bot.models import BotProfile


def bot_id() -> int:
    """The part of the token that survives its rotation. 0 with no token."""
    return int(settings.TELEGRAM_BOT_TOKEN.partition(":")[0] or 0)


def profile() -> BotProfile:
    return BotProfile.objects.filter(pk=bot_id()).first() or BotProfile(pk=bot_id())


def deep_link(username: str, slug: str) -> str:
    """Opens the private chat and sends `/start SLUG`. Empty while the bot's name is unknown."""
    return f"https://t.me/{username}?start={slug}" if username else ""
