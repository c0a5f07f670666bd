"""Asking Telegram whether would-be winners are still in a giveaway's required chats."""

from collections.abc import Sequence

from bot.gates.membership import check_members
from pools.models import Holder, Pool


def still_members(pool: Pool, holders: Sequence[Holder]) -> list[bool | None]:
    user_ids = [holder.telegram_id or 0 for holder in holders]
    found = check_members(pool, user_ids)
    return [found[user_id].member for user_id in user_ids]
