"""The chats that operators pick from. Anybody can add the bot to a chat, so few of those count."""

from django.db.models import QuerySet
from django.dispatch import receiver

from bot.channels.models import KnownChat
from bot.channels.supergroups import migrated
from bot.telegram.updates import ChatMemberUpdated
from pools.kit.bots import bot_id


def known_chats() -> list[KnownChat]:
    return list(_of_this_bot().filter(has_bot=True).order_by("title", "pk"))


def remember(chat_id: int, title: str, username: str) -> None:
    """For a chat that an operator has named, and in which the bot has the rights for that."""
    names = {"title": title, "username": username, "has_bot": True}
    if not _of_this_bot().filter(chat_id=chat_id, **names).exists():
        KnownChat.objects.update_or_create(bot_id=bot_id(), chat_id=chat_id, defaults=names)


def note_membership(change: ChatMemberUpdated, *, by_operator: bool) -> KnownChat | None:
    """Return the chat, if it is known and this is the newest word on it."""
    chat, has_bot = change.chat, change.new_chat_member.status not in ("left", "kicked")
    if by_operator:
        KnownChat.objects.get_or_create(bot_id=bot_id(), chat_id=chat.id)
    row = _of_this_bot().filter(chat_id=chat.id, changed_date__lte=change.date)
    names = {"title": chat.title[:255], "username": chat.username[:64]}
    row.update(**names, has_bot=has_bot, changed_date=change.date)
    return row.first()


def _of_this_bot() -> QuerySet[KnownChat]:
    return KnownChat.objects.filter(bot_id=bot_id())


@receiver(migrated)
def _follow_group(old: int, new: int, **signal: object) -> None:
    if group := _of_this_bot().filter(chat_id=old).first():
        remember(new, group.title, group.username)
        group.delete()
