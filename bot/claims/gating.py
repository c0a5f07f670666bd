"""Where conditions on who may claim come into a claim. `bot/gates/hooks.py` supplies them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from bot.requests import Request
from bot.turns import Response, Turn
from pools.claiming import Claimant, Result
from pools.models import Pool


class Gates(Protocol):
    def chats_to_ask(self, requests: Sequence[Request]) -> Sequence[Sequence[str]]:
        """For each claim, the chats whose membership must be checked before the transaction."""

    def screen(self, pool: Pool, turns: Sequence[Turn]) -> dict[int, Response]:
        """By holder id, the answers to those who fail an entry rule, and so do not claim."""

    def prepare(
        self, pool: Pool, turns: Sequence[Turn], claimants: Sequence[Claimant]
    ) -> Callable[[Sequence[Result]], dict[int, Response]]:
        """Runs before a crowd claims, and may change the claimants.

        The function that it returns gives, by holder id, the answers to those whom a gate stopped.
        """

    def withdraw(self, turn: Turn, pool: Pool) -> Response | None:
        """The answer to `/cancel SLUG`, if that ends a request that still waits for its check."""


# Set when Django starts.
gates: Gates
# Each hears of every crowd, with the results by holder id. Those who were screened out have none.
observers: list[Callable[[Pool, Sequence[Turn], Mapping[int, Result]], None]] = []
