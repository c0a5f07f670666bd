"""Whether would-be winners are still in the required chats. The bot supplies the answer."""

from collections.abc import Callable, Sequence

from pools.models import Holder, Pool

# For each of these Telegram users: yes, no, or None if it could not be checked. It is called
# outside any transaction, for every draw, whether or not the pool requires a chat.
Check = Callable[[Pool, Sequence[Holder]], Sequence[bool | None]]


def _without_a_bot(pool: Pool, holders: Sequence[Holder]) -> Sequence[bool | None]:
    return [None if pool.required_chats else True] * len(holders)


_check: Check = _without_a_bot


def checker(check: Check) -> Check:
    """Decorates the function that asks Telegram."""
    global _check
    _check = check
    return check


def of(pool: Pool, holders: Sequence[Holder]) -> dict[int, bool | None]:
    """By holder id. The API's own holders are in no chat: whoever entered them vouches for them."""
    asked = [holder for holder in holders if holder.telegram_id is not None]
    answers = zip(asked, _check(pool, asked) if asked else [], strict=True)
    return {holder.pk: True for holder in holders} | {holder.pk: is_in for holder, is_in in answers}
