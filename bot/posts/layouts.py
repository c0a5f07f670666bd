"""The parts of a post that depend on the kind of pool, and the parts that other subjects add.

`Layout` words a drop. A subject that words its pools differently subclasses it, and calls
`register` in its `hooks.py`. That way posts need not import the subjects that appear in them.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.utils import timezone

from bot import buttondata
from bot.claims import prices
from bot.claims.texts import applying
from bot.claims.texts.cards import CLAIM_BUTTON
from bot.posts import texts
from bot.telegram.markup import Text
from bot.words.phrases import Phrase
from bot.words.values import Html
from bot.words.voice import Button, Voice
from pools.errors import Refusal
from pools.models import Lineup, Pool

_SHUT = {
    Refusal.NO_STOCK: texts.NO_STOCK,
    Refusal.CALLED_OFF: texts.CALLED_OFF,
    Refusal.CLOSED: texts.CLOSED,
    Refusal.PAUSED: texts.PAUSED,
}


class Room(NamedTuple):
    """What the rest of a post leaves for a list, such as that of the winners."""

    # In UTF-16 units.
    characters: int = 0
    entities: int = 0


class Layout:
    # Only this button takes the operator's label, so that a full or closed pool invites nobody.
    inviting = CLAIM_BUTTON

    def applies_to(self, pool: Pool) -> bool:
        return True

    def payload(self, pool: Pool) -> str:
        """What the post's link and its button name the pool by."""
        return pool.link_name

    def details(self, voice: Voice, pool: Pool, room: Room) -> Html:
        """The lines below the description. They may be longer by `room` than with no room."""
        return availability(voice, pool)

    def details_to_come(self, voice: Voice, pool: Pool) -> list[Html]:
        """The details of later stages that the pool's own row does not show, at their longest."""
        return []

    def buttons(self, voice: Voice, pool: Pool) -> list[Button]:
        """Whatever the first one says, a winner who presses it is taken to their slot."""
        shut = pool.shut_because(timezone.now())
        if shut is Refusal.CLOSED:
            label = self.collecting(pool)
        elif pool.needs_approval:
            label = applying.APPLY_BUTTON
        elif pool.room or shut in (Refusal.NOT_OPEN, Refusal.NO_STOCK):
            label = self.inviting
        else:
            label = texts.WAITLIST_BUTTON if pool.waitlist else self.collecting(pool)
        return [voice.button(label, buttondata.claim(self.payload(pool)))]

    def collecting(self, pool: Pool) -> Phrase:
        """The button's label once it is only of use to those who have a slot."""
        return texts.COLLECT_BUTTON

    def listed(self, voice: Voice, pool: Pool) -> tuple[Html, Button | None]:
        """The pool's entry in /pools, and its button there."""
        phrase = texts.LISTED_WITH_PRICE if pool.price_stars else texts.LISTED
        entry = voice.line(phrase, price=pool.price_stars, availability=self.in_brief(voice, pool))
        if price := prices.elsewhere(voice, pool):
            entry = Html(f"{entry.source}\n{price.source}")
        button = voice.button(texts.LISTED_BUTTON, buttondata.claim(self.payload(pool)))
        return entry, button if pool.room or pool.waitlist or pool.needs_approval else None

    def in_brief(self, voice: Voice, pool: Pool) -> Html:
        """The lines below the title in /pools."""
        return availability(voice, pool)


_layouts = [Layout()]
# Each adds a list to the end of a post that lists its guests, within the given length.
GUEST_LISTS: list[Callable[[Text, Pool, int], Text]] = []
# The post of a lineup. `bot/lineups/hooks.py` sets it.
lineup_post: Callable[[Lineup], Text]


def register(layout: Layout) -> None:
    _layouts.insert(-1, layout)


def layout_of(pool: Pool) -> Layout:
    return next(layout for layout in _layouts if layout.applies_to(pool))


def availability(voice: Voice, pool: Pool) -> Html:
    """One line that says how many slots are left, or why none can be claimed."""
    shut = pool.shut_because(timezone.now())
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.line(texts.NOT_OPEN, count=pool.room, time=pool.opens_at)
    if shut:
        return voice.line(_SHUT[shut])
    if pool.needs_approval:
        return voice.line(applying.ON_THE_POST)
    if pool.room:
        return voice.line(texts.LEFT, count=pool.room, capacity=pool.capacity)
    return voice.line(texts.FULL if pool.waitlist else texts.SOLD_OUT)
