"""Where other subjects add to the way that claims are shown and answered.

A subject's `hooks.py` has a subclass of `Extension`. A method that returns None, or nothing for a
claim, leaves that claim to the usual words.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import TypeVar

from bot.models import Message
from bot.requests import Request
from bot.telegram.markup import Text
from bot.turns import Response, Turn
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.claiming import Result
from pools.models import Claim, Event, Holder, Pool

T = TypeVar("T")
EXTENSIONS: list["Extension"] = []


class Occasion(Enum):
    # It has just come to this state, or its holder sees it for the first time.
    NEWS = auto()
    PROMOTED = auto()
    ACCEPTED = auto()
    PAID = auto()
    APPROVED = auto()
    CODE_REPLACED = auto()
    RESTORED = auto()
    RESIZED = auto()
    CLAIMED_AGAIN = auto()
    LOOKED_UP = auto()


class Extension:
    def __init_subclass__(cls) -> None:
        EXTENSIONS.append(cls())

    # Cards

    def phrase(self, claim: Claim, usual: Phrase, occasion: Occasion | None) -> Phrase | None:
        """What to say of this claim in place of `usual`. A granted card gives its occasion."""

    def offer(self, voice: Voice, claim: Claim, occasion: Occasion) -> Text | None:
        """The card of an offer."""

    def postscript(self, voice: Voice, claim: Claim, reason: str) -> Html | None:
        """A paragraph below the news that a claim has ended."""

    def ending(self, voice: Voice, claim: Claim, reason: str) -> Text | None:
        """The news that a claim has ended."""

    def buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        """Further buttons on the card of a granted claim."""
        return []

    def ending_buttons(self, voice: Voice, claim: Claim) -> list[Button]:
        """Further buttons on the news that a claim has ended."""
        return []

    def details(self, voice: Voice, pool: Pool) -> Html | None:
        """Lines about the pool for its cards and invoices, such as an event's time and place."""

    def extend(self, voice: Voice, claim: Claim, card: Text) -> Text:
        """The finished card of a live claim, with whatever is to be added."""
        return card

    def follow_ups(self, cards: Sequence[Message]) -> list[Message]:
        """What to send right after these messages, each of which shows its `claim`."""
        return []

    # Answers

    def redirect(self, requests: Sequence[Request], pools: dict[str, Pool]) -> None:
        """Lead requests to other pools, by changing their `slug` and adding it to `pools`."""

    def answers(
        self, pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
    ) -> dict[int, Response]:
        """By holder id, the answers to those of a crowd who have just claimed."""
        return {}

    def other_name(self, turn: Turn) -> Response | None:
        """The answer to a claim of something that is no pool."""

    def listed(self, voice: Voice) -> list[tuple[Html, Button | None]]:
        """Entries of /pools that are no pools."""
        return []

    def warning(self, voice: Voice, claim: Claim) -> Html | None:
        """What else someone loses by giving this claim up. They are then asked first."""

    def after_cancel(self, turn: Turn, result: Result) -> Response | None:
        """The answer to someone who has given up a claim."""

    def outdated(self, turn: Turn, claim: Claim, outcome: str) -> Response | None:
        """The answer to a button that was drawn for an earlier state of this claim."""

    def past_claims(self, holder: Holder) -> list[Claim]:
        """Ended claims that /mine shows too."""
        return []

    def replies(self, turn: Turn, claims: Sequence[Claim]) -> dict[int, Message]:
        """By claim id, what /mine shows in place of a card."""
        return {}

    # News

    def notice(self, event: Event) -> Text | None:
        """The news of an event that is about no claim."""

    def untold(self, holder_ids: Collection[int]) -> list[Claim]:
        """Slots that these people won while they could not be reached, if no event shows that."""
        return []


def first(answers: Iterable[T | None]) -> T | None:
    return next((answer for answer in answers if answer is not None), None)


def worded(claim: Claim, usual: Phrase, occasion: Occasion | None = None) -> Phrase:
    return first(each.phrase(claim, usual, occasion) for each in EXTENSIONS) or usual


def details_of(voice: Voice, pool: Pool) -> Html | None:
    return first(each.details(voice, pool) for each in EXTENSIONS)


def warning_about(voice: Voice, claim: Claim) -> Html | None:
    return first(each.warning(voice, claim) for each in EXTENSIONS)


def with_follow_ups(messages: Sequence[Message]) -> list[Message]:
    cards = [message for message in messages if message.claim]
    return [*messages, *(more for each in EXTENSIONS for more in each.follow_ups(cards))]
