"""Giveaways whose people are kept waiting for the result."""

from collections.abc import Iterator
from datetime import timedelta

from pools.concerns import Concern, Rank, Survey, finder
from pools.draws import restoring, results, sealing
from pools.draws.models import Draw
from pools.models import Pool

Obstacle = Draw.Obstacle
# A relay has a round within a second or two, and most failed checks pass on the next try.
PATIENCE = timedelta(seconds=30)
# An organiser may choose to leave a prize without a winner, so that warning ends by itself.
UNFILLED_FOR = timedelta(days=1)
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
    Obstacle.PERSON: (
        "waits for a winner whom Telegram cannot find",
        "Nothing is wrong with the required chats, and you need do nothing. The post asks them to "
        "open the bot within a day. If they do they win, and otherwise the next reserve does.",
    ),
    Obstacle.FAULT: ("is failing", "Mend the cause, and it goes on by itself. The error: {error}"),
}


@finder(Rank.SOME_POOLS)
def _draws(survey: Survey) -> Iterator[Concern]:
    held = {
        pool.slug: sealing.hindrance(pool)
        for pool in sealing.awaiting_seal().filter(closes_at__lte=survey.now - PATIENCE)
    }
    for pool in Pool.objects.filter(is_draw=True, paused=True, called_off_at=None):
        draw = results.draw_of(pool)
        if restoring.risk_of_resuming(pool) or (draw and results.is_held_back(draw)):
            held[pool.slug] = restoring.advice_on_pause(pool)
    for slug, why in held.items():
        if why:
            title = f"The draw of {slug} is held back"
            yield Concern(f"draw_held:{slug}", title, why, Pool, {"q": slug})
    draws = Draw.objects.filter(pool__called_off_at=None).select_related("pool").order_by("pk")
    for draw in draws.filter(due_at__isnull=False, obstacle_since__lte=survey.now - PATIENCE):
        if not results.is_held_back(draw):
            what, advice = WORDS[draw.obstacle]
            yield _waiting(draw, what, advice.format(error=draw.error))
    for draw in draws.filter(unfilled_since__gt=survey.now - UNFILLED_FOR):
        advice = "Import or restock a code, and it goes to the next reserve. Or leave it as it is."
        yield _waiting(draw, "ended with a prize that has no code in stock", advice)


def _waiting(draw: Draw, what: str, advice: str) -> Concern:
    slug = draw.pool.slug
    return Concern(f"draw_waiting:{slug}", f"The draw of {slug} {what}", advice, Pool, {"q": slug})
