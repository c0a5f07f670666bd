"""Giveaways whose people are kept waiting for the result."""

from collections.abc import Iterator
from datetime import timedelta

from pools.concerns import Concern, Rank, Survey, finder
from pools.draws import running, sealing
from pools.draws.models import Draw
from pools.models import Pool

Obstacle = Draw.Obstacle
# A relay has a round within a second or two, and most failed checks pass on the next try.
PATIENCE = timedelta(seconds=30)
WORDS: dict[str, tuple[str, str]] = {
    Obstacle.BEACON: (
        "cannot get its round from the beacon",
        "Dibs keeps trying, and the delay cannot change the result. Check this machine's way to "
        "the relays and its clock, or name other relays in DIBS_BEACON_URL. {error}.",
    ),
    Obstacle.MEMBERSHIP: (
        "cannot check whether a winner is still a member",
        "Nobody is passed over for this, and Dibs keeps trying. Make the bot an admin of each "
        "required chat, or take a chat that is gone off the pool.",
    ),
    Obstacle.STOCK: (
        "owes a prize and has no code in stock",
        "Import or restock a code, and it goes to the winner within a minute.",
    ),
    Obstacle.FAULT: ("is failing", "Mend the cause, and it goes on by itself. The error: {error}"),
}


@finder(Rank.SOME_POOLS)
def _draws(survey: Survey) -> Iterator[Concern]:
    for pool in sealing.awaiting_seal().filter(closes_at__lte=survey.now - PATIENCE):
        if why := sealing.hindrance(pool):
            yield _held(pool.slug, why)
    unfinished = Draw.objects.filter(due_at__isnull=False, pool__called_off_at=None)
    for draw in unfinished.select_related("pool").order_by("pk"):
        slug = draw.pool.slug
        if running.is_held_back(draw):
            yield _held(slug, sealing.PAUSED)
        elif draw.obstacle_since and survey.now - draw.obstacle_since >= PATIENCE:
            what, advice = WORDS[draw.obstacle]
            title, advice = f"The draw of {slug} {what}", advice.format(error=draw.error)
            yield Concern(f"draw_waiting:{slug}", title, advice, Pool, {"q": slug})


def _held(slug: str, why: str) -> Concern:
    return Concern(f"draw_held:{slug}", f"The draw of {slug} is held back", why, Pool, {"q": slug})
