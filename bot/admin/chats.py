"""From what an operator types to a Telegram chat, and from a chat to its person's page."""

import re
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.html import format_html

from pools.models import Holder

# Eighteen digits always fit the column.
_ID = re.compile(r"(?:tg:)?(-?[0-9]{1,18})")
_USERNAME = re.compile(r"@?([A-Za-z][A-Za-z0-9_]{0,63})")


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
