"""The table of kinds of message.

The outbox knows how to queue, pace and settle any message. What is special about a kind, such as a
post's photo or a broadcast's audience, belongs to a subject, which registers a handler here from
its `hooks.py`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from bot.models import Attempt, Message
from bot.telegram.outcomes import Outcome


class BulkLine(NamedTuple):
    """Messages of the lowest priority that share the rate as one, such as a broadcast's copies."""

    number: int
    is_paid: bool
    messages: QuerySet[Message]


class Handler:
    """The defaults suit an ordinary text. The methods stand in the order of a message's life."""

    def bulk_lines(self, now: datetime) -> list[BulkLine]:
        """The lines that may send now."""
        return []

    def not_waiting(self) -> Q:
        """A condition on all messages, which leaves out those of this kind that stay queued."""
        return Q()

    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        """For each message that must be cancelled, its id and the reason."""
        return {}

    def postponed(self, messages: Sequence[Message], taken: Sequence[Message]) -> set[int]:
        """The ids of those that must wait for a later round. `taken` leave in this one."""
        return set()

    def update_params(self, messages: Sequence[Message]) -> None:
        """Set the `params` that are only decided at departure. The outbox saves them."""

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        return {"chat_id": attempt.chat_id, **content}

    def needs_outcome(self, attempt: Attempt) -> bool:
        """Whether `note_outcome` must also hear of a first attempt that succeeded."""
        return False

    def note_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        """Runs in the transaction that settles the message, before the message is locked."""

    def can_retry(self, attempt: Attempt, refusal: Outcome) -> bool:
        """Whether `note_outcome` removes the cause of this refusal, so that it can go again."""
        return False

    def note_failure(self, attempt: Attempt) -> None:
        """Like `note_outcome`, for a refusal after which Dibs will not try again by itself."""

    def before_resend(self, message: Message) -> None:
        """Runs in the transaction in which an operator queues the message again."""


_ORDINARY = Handler()
_handlers: dict[str, Handler] = {}
# Each is called with a group's old id and its new one, when a refusal says that it has changed.
on_chat_migrated: list[Callable[[int, int], None]] = []


def register(handler: Handler, *kinds: Message.Kind) -> None:
    for kind in kinds:
        if _handlers.setdefault(kind, handler) is not handler:
            raise ValueError(f"Messages of the kind {kind} have a handler already")


def handlers() -> list[Handler]:
    return list(dict.fromkeys(_handlers.values()))


def handler_of(message: Message) -> Handler:
    return _handlers.get(message.kind, _ORDINARY)


def by_handler(messages: Iterable[Message]) -> Iterable[tuple[Handler, list[Message]]]:
    groups = defaultdict(list)
    for message in messages:
        groups[handler_of(message)].append(message)
    return groups.items()
