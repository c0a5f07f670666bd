"""From what an operator types to a Telegram chat, and from a chat to its person's page."""

import re
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import format_html

from bot.channels.known import known_chats
from bot.operators.models import OperatorLink
from pools.admin.display import name_of
from pools.kit.widgets import Offer
from pools.models import Holder

# Eighteen digits always fit the column.
_ID = re.compile(r"(?:tg:)?(-?[0-9]{1,18})")
_USERNAME = re.compile(r"@?([A-Za-z][A-Za-z0-9_]{0,63})")


def chat_offers() -> list[Offer]:
    return [Offer(chat.name, chat.reference, chat.username) for chat in known_chats()]


def operator_offers() -> list[Offer]:
    """The private chats of the logins that are linked to Telegram."""
    links = OperatorLink.objects.filter(user__is_active=True).select_related("holder")
    people = [link.holder for link in links.order_by("pk") if link.holder]
    return [Offer(name_of(each), str(each.telegram_id), each.username) for each in people]


def ids_meant_by(text: str) -> list[int]:
    """A number or `tg:` key as it is, or the ids of the known people with this username.

    A username can pass from one person to another, so Dibs may know it more than once.
    """
    if number := _ID.fullmatch(text.strip()):
        return [int(number[1])]
    if name := _USERNAME.fullmatch(text.strip()):
        holders = Holder.objects.filter(username__iexact=name[1])
        return [holder.telegram_id for holder in holders if holder.telegram_id]
    return []


def person_link(chat_id: int | None) -> str | None:
    """A group's or a channel's id is negative, and leads nowhere."""
    if chat_id is None:
        return None
    if chat_id < 0:
        return str(chat_id)
    people = reverse("admin:pools_holder_changelist")
    return format_html('<a href="{}?{}">{}</a>', people, urlencode({"q": chat_id}), chat_id)
