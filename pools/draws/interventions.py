"""Recording what the organiser does to a sealed giveaway, for its proof and its public page.

It is read off the ledger's events in their own transaction, so it does not matter whether the
admin, a command, the API or the bot made the change. A ban and the release of a prize are not
here, because the list of tickets that were passed over shows them.
"""

import re
from collections.abc import Iterator, Sequence

from pools.draws.models import Draw, Intervention
from pools.models import Claim, Event, Pool

Act, Kind = Intervention.Act, Event.Kind
PRIZE_CODES = re.compile(r"prize codes ([+-][0-9]+)")


def note(pool: Pool, events: Sequence[Event]) -> None:
    for event in events:
        for act, details in _acts_in(pool, event):
            pool.draw.interventions.create(at=event.at, act=act, **details)


def change_of_stock(event: Event) -> int:
    """The codes of a named prize do not count towards the capacity, so the reason has those."""
    if event.kind == Kind.CHANGED and (found := PRIZE_CODES.fullmatch(event.reason)):
        return int(found[1])
    return event.capacity_change if event.kind == Kind.RESIZED else 0


def _acts_in(pool: Pool, event: Event) -> Iterator[tuple[str, dict[str, int | None]]]:
    if (claim := event.claim) and event.kind in Claim.TAKING and not event.taken_change:
        # An offer was accepted or a hold completed. The API's own holders can only do that
        # through the organiser.
        if event.actor != "holder" and claim.holder.telegram_id:
            yield Act.COLLECTED_FOR, {"ticket": claim.ticket}
    elif event.kind == Kind.CALLED_OFF:
        yield Act.CALLED_OFF, {}
    elif codes := change_of_stock(event):
        yield Act.CODES_ADDED if codes > 0 else Act.CODES_REMOVED, {"count": abs(codes)}
    elif event.kind == Kind.CHANGED:
        changed = event.reason.split(", ")
        yield from ((act, {}) for act in (Act.PAUSED, Act.RESUMED) if act in changed)
        if dropped := _count_dropped_chats(pool):
            yield Act.CHATS_DROPPED, {"count": dropped}


def _count_dropped_chats(pool: Pool) -> int:
    """No chat can be added after the seal, so their number tells whether one has gone."""
    draw, left = Draw.objects.filter(pool=pool), len(pool.required_chats)
    before = draw.get().chats
    draw.update(chats=left)
    return max(before - left, 0)
