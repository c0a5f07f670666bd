"""Refusals that one read of a pool decides, for all who have no claim in it."""

from collections.abc import Sequence
from datetime import datetime

from bot.claims.refusing import words_of
from bot.requests import Request
from bot.turns import Foreseen
from bot.words.voice import Voice
from pools import queries
from pools.admission import refusal_of_everyone
from pools.errors import Refusal
from pools.kit import clock
from pools.languages import language_to_speak
from pools.models import Pool


def foresee(requests: Sequence[Request]) -> list[Foreseen | None]:
    """The gate has just read their pools, so this reads none."""
    now = clock.now()
    refusals = {
        pool: _plain_refusal(pool, now) for pool in {each.pool for each in requests} if pool
    }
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
            worded[key] = Foreseen(f"{pool.slug}: {refusal}", answer, reply, language, pool.pk)
        return worded[key]

    return [foreseen(request) for request in requests]


def _plain_refusal(pool: Pool, now: datetime) -> Refusal | None:
    """None if the pool is open, or if refusing someone there can leave more than a seen row."""
    if not pool.kind.first_come or pool.entry_rules or pool.personal_only:
        return None
    if (refusal := refusal_of_everyone(pool, now)) is not Refusal.SOLD_OUT:
        # A claim that waits for its membership check would have to end.
        return None if pool.required_chats else refusal
    # A hold that is overdue gives its slot to whoever asks next.
    return None if pool.has_clocks and queries.overdue_claims(pool.pk, now) else refusal


def _is_plain(request: Request, pool: Pool) -> bool:
    """A press on a post, or a command in private. One for a series is offered its other dates."""
    if request.token or request.action == "swap" or not request.chat:
        return False
    if request.is_press:
        return not request.is_private
    return request.is_private and not request.topic and not pool.series_id
