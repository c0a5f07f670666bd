"""Updates of people who were erased. One from before the erasure takes effect and leaves no trace.

Nothing here makes a statement unless someone in the batch was once erased.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Protocol

from bot.models import SeenUpdate
from bot.requests import Request
from bot.routing import route_of
from bot.telegram.updates import Update
from pools.locks import welcome_back
from pools.models import Holder

# A press or a checkout has no date. Telegram keeps one for 150 s, and Dibs for 20 s more.
OLDEST_QUERY = timedelta(minutes=3)


class Arrived(Protocol):
    update: Update
    request: Request | None
    arrived_at: datetime


def respect_erasure(rows: Mapping[int, Arrived], holders: Iterable[Holder]) -> list[int]:
    """Name those who have come back, and blank the other seen rows, whose ids are returned.

    The caller has locked the holders, so an erasure is either over or will find these rows.
    """
    erased = {holder.telegram_id: holder for holder in holders if holder.erased_at}
    blank = []
    for row_id, each in rows.items() if erased else ():
        request = each.request
        if not (holder := erased.get(request.user.id if request else each.update.user_id)):
            continue
        is_newer = _is_newer(each, holder)
        # Someone who only blocks the bot, or is refunded, has not come back.
        if is_newer and request and route_of(request).is_sign_of_life:
            user = request.user
            welcome_back(holder, user.name, user.username, user.language_code)
        if not is_newer or holder.is_erased:
            blank.append(row_id)
    if blank:
        SeenUpdate.objects.filter(pk__in=blank).update(payload="", error="")
    return blank


def _is_newer(each: Arrived, holder: Holder) -> bool:
    """In doubt it counts as older: a later update can restore a name, but a leak would stay."""
    assert holder.erased_at
    content = each.update.content
    if dated := content.message or content.my_chat_member:
        return dated.date > holder.erased_at.timestamp()
    pressed = content.callback_query and content.callback_query.message
    if pressed and pressed.date > holder.erased_at.timestamp():
        return True
    is_query = bool(content.callback_query or content.pre_checkout_query)
    return is_query and each.arrived_at - OLDEST_QUERY > holder.erased_at
