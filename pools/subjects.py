"""Where the core hands over to the subjects, which it does not import.

A subject's `hooks.py` has a subclass of `Subject`, with the methods that it needs.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol

from pools.errors import Refusal
from pools.models import Claim, Code, Event, Pool

if TYPE_CHECKING:
    from pools.books import Books

SUBJECTS: list["Subject"] = []


class Origin(Protocol):
    """The way by which someone has come to claim, such as a personal link."""

    def refusal(self, pool: Pool, holder_id: int, now: datetime) -> Refusal | None: ...

    def stamp(self, claim: Claim, now: datetime) -> None:
        """Write on a new claim what it keeps of that way."""


class Subject:
    """Each method runs inside the transaction of the change, with the pool locked if it exists."""

    def __init_subclass__(cls) -> None:
        SUBJECTS.append(cls())

    def check_new(self, pool: Pool) -> None:
        """Raise ValidationError if this pool must not be made."""

    def complete(self, pool: Pool, changes: dict[str, Any]) -> dict[str, Any]:
        """The changes, with those that follow from them. The pool is as yet unchanged."""
        return changes

    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        """Raise ValidationError if the pool must not be saved with these new values."""

    def after_change(self, books: "Books", changed: Collection[str], before: Pool) -> None:
        """These settings have just been saved."""

    def copy(self, original: Pool, copy: Pool) -> None:
        """Copy what lies outside the pool's row, in place of what `copy` has."""

    def arriving(
        self, pool: Pool, given: Mapping[int, tuple[str, str]], earlier: Sequence[Claim]
    ) -> Mapping[int, tuple[str, str]]:
        """The tag and the token that each locked holder is to claim with. The pool is unlocked."""
        return given

    def books(self, pool: Pool, actor: str) -> "Books | None":
        """Books of another class for this locked pool, if it is bound by rules beyond its row."""

    def origins(
        self,
        pool: Pool,
        given: Mapping[int, tuple[str, str]],
        earlier: Sequence[Claim],
        now: datetime,
    ) -> Mapping[int, Origin]:
        """By holder id, from the tag and the token that each gave, and their earlier claims."""
        return {}

    def codes_for(self, pool: Pool, winners: Sequence[Claim]) -> Sequence[Code | None]:
        """A code from the stock for each winner, or none to give them the oldest."""
        return ()

    def before_ledger(self, pool: Pool, events: list[Event]) -> None:
        """The claims are saved, and these events are about to be appended. It may add to them."""

    def audit(self) -> Iterable[tuple[int, str]]:
        """What is broken in pools, each as a pool's id and a line. No pool is locked.

        There may be thousands, so a query is about all of them: see `pools.audit.by_pool`.
        """
        return ()

    def audit_all(self) -> Iterable[str]:
        """What is broken that belongs to no one pool."""
        return ()
