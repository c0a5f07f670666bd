"""Whether would-be winners are still in the required chats. The bot supplies the answer."""

from collections.abc import Sequence

from pools import gateway
from pools.models import Holder, Pool


def of(pool: Pool, holders: Sequence[Holder]) -> dict[int, bool | None]:
    """By holder id. The API's own holders are in no chat: whoever entered them vouches for them."""
    asked = [holder for holder in holders if holder.telegram_id is not None]
    answers = zip(asked, gateway.bot.still_members(pool, asked) if asked else [], strict=True)
    return {holder.pk: True for holder in holders} | {holder.pk: is_in for holder, is_in in answers}
