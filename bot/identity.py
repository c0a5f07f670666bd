"""Which bot this is. Reading it makes no network call; `bot.registration` keeps it fresh."""

from bot.models import BotProfile
from pools.kit.bots import bot_id as bot_id


def profile() -> BotProfile:
    return BotProfile.objects.filter(pk=bot_id()).first() or BotProfile(pk=bot_id())


def deep_link(username: str, slug: str) -> str:
    """Opens the private chat and sends `/start SLUG`. Empty while the bot's name is unknown."""
    return f"https://t.me/{username}?start={slug}" if username else ""


def link_prefix() -> str:
    return deep_link(profile().username, "")


def link_to_add(username: str, kind: str) -> str:
    """Lets someone pick a `channel` or a `group` of theirs, and makes the bot an admin there."""
    rights = "post_messages+edit_messages" if kind == "channel" else "manage_chat"
    return f"https://t.me/{username}?start{kind}&admin={rights}" if username else ""
