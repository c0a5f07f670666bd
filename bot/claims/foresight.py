"""Refusals that one read of a pool decides, for all who have no claim in it."""

from collections.abc import Sequence
from datetime import datetime

from bot.claims.refusing import words_of
from bot.requests import Request
from bot.turns import Foreseen
from bot.words.voice import Voice
from pools import deadlines, queries
from pools.admission import refusal_of_everyone
from pools.errors import Refusal
from pools.kit import clock, signs
from pools.languages import language_to_speak
from pools.models import Pool

_any_overdue = signs.any_of(lambda now: [deadlines.overdue(now)])


def foresee(requests: Sequence[Request]) -> list[Foreseen | None]:
    """The gate has just read their pools, so this reads none."""
    now = clock.now()
    pools = {each.pool for each in requests if each.pool}
    lineups = queries.lineups_numbered({pool.lineup_id for pool in pools if pool.lineup_id})
    # Someone who lacks the slot that a lineup needs is told that instead.
    full = {lineup.pk for lineup in lineups if lineup.remaining == 0 and not lineup.needs}
    refusals = {pool: _plain_refusal(pool, now, pool.lineup_id in full) for pool in pools}
    # A hold that is overdue gives its slot to whoever asks next.
    timed = [p for p, why in refusals.items() if why is Refusal.SOLD_OUT and p.has_clocks]
    if timed and _any_overdue(now):
        refusals |= {pool: None for pool in timed if queries.overdue_claims(pool.pk, now)}
    worded: dict[tuple[object, ...], Foreseen] = {}

    def foreseen(request: Request) -> Foreseen | None:
        if not (
            (pool := request.pool) and (refusal := refusals[pool]) and _is_plain(request, pool)
        ):
            return None
        key = (pool.pk, request.is_press, request.user.language_code)
        if key not in worded:
            language = language_to_speak("", request.user.language_code[:12])
            answer, reply = words_of(refusal, Voice(language), pool, request)
            worded[key] = Foreseen(
                f"{pool.slug}: {refusal}", answer, reply, language, pool.pk, bool(pool.lineup_id)
            )
        return worded[key]

    return [foreseen(request) for request in requests]


def _plain_refusal(pool: Pool, now: datetime, lineup_is_full: bool) -> Refusal | None:
    """None if the pool is open, or if refusing someone there can leave more than a seen row."""
    if not pool.kind.first_come or pool.entry_rules or pool.personal_only:
        return None
    refusal = refusal_of_everyone(pool, now)
    asks_more = pool.waitlist or pool.needs_approval or pool.required_chats or pool.max_party > 1
    if lineup_is_full and not refusal and not asks_more:
        refusal = Refusal.SOLD_OUT
    # In a pool that is shut, a claim that waits for its membership check would have to end.
    return None if pool.required_chats and refusal is not Refusal.SOLD_OUT else refusal


def _is_plain(request: Request, pool: Pool) -> bool:
    """A press on a post, or a command in private. One for a series is offered its other dates."""
    if request.token or request.action == "swap" or not request.chat:
        return False
    # An option that has slots of its own looks at the size of a party first.
    if pool.lineup_id and request.party:
        return False
    if request.is_press:
        return not request.is_private
    return request.is_private and not request.topic and not pool.series_id
