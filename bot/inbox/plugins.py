"""What subjects add to the inbox. Each of them fills in its part from its `hooks.py`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from bot.models import Contact
from bot.requests import Request
from bot.telegram.updates import Update
from bot.turns import Response, Route, Turn
from pools.models import Holder, Pool


class MembershipChecker(Protocol):
    def ask(self, chats: Sequence[str], request: Request, then: Callable[[], object]) -> None:
        """Note Telegram's answer in the request, and call `then`, perhaps on another thread."""

    def write_down(self) -> None:
        """Store what the answers so far have shown about the chats themselves."""


@dataclass(frozen=True)
class OtherBot:
    """How updates are shared with another bot. It is used only if DIBS_FORWARD_URL is set."""

    # The route to take instead of the one in the table.
    route: Callable[[Route, Turn], Route]
    # The response that stands, which also says whether the other bot gets the update.
    settle: Callable[[Route, Response], Response]
    # Queues these updates for it, each with the time of its arrival.
    forward: Callable[[Iterable[tuple[Update, datetime]]], None]


# Finds the pools that requests name, keyed by `Request.slug`.
find_pools: Callable[[Iterable[Request]], dict[str, Pool]]
new_membership_checker: Callable[[], MembershipChecker]
other_bot: OtherBot
# By subject, what to do for people whom the bot can write to again.
when_reachable_again: dict[str, Callable[[list[Contact], list[Holder]], object]] = {}
