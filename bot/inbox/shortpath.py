"""The short path for a crowd that is refused, which is most of a rush.

A refusal changes no pool, so it is right if it was true at some moment after the request arrived.
It is worded from a read of the pool before the transaction, and written with its seen row. What is
left is to check that the sender is nobody special, and to note that they were here. Claims are
never deleted, so someone who has none now had none at the time of that read.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from bot import queries
from bot.requests import Request
from bot.routing import route_of
from bot.turns import Foreseen, Response, Route
from pools.locks import lock_holders
from pools.models import Holder
from pools.queries import add_holders, claims_in

Refused = tuple[Request, Foreseen]


def foresee(requests: Sequence[Request | None]) -> list[Foreseen | None]:
    by_route: dict[Route, dict[int, Request]] = defaultdict(dict)
    for position, request in enumerate(requests):
        if request and request.pool:
            by_route[route_of(request)][position] = request
    found: dict[int, Foreseen | None] = {}
    for route, own in by_route.items():
        if route.foresee:
            found.update(zip(own, route.foresee([*own.values()]), strict=True))
    return [found.get(position) for position in range(len(requests))]


def settle(rows: Mapping[int, Refused]) -> dict[int, Response]:
    """By the id of their new seen row, the responses that stand. The others need their handler."""
    keys = {row: Holder.key_of(request.user.id) for row, (request, _) in rows.items()}
    times = Counter(keys.values())
    # Someone's second command may be out of order, or need no second reply.
    crowd = {key: rows[row] for row, key in keys.items() if times[key] == 1}
    senders = {key: rows[row][0].user for row, key in keys.items()}
    names = {key: (user.name, user.username) for key, user in senders.items()}
    languages = {key: user.language_code for key, user in senders.items()}
    new = add_holders({key: names[key] for key in crowd}, languages)
    _note_commands({holder_id: crowd[key] for key, holder_id in new.items()})
    known = lock_holders({key: names[key] for key in names.keys() - new}, languages)
    standing = new.keys() | _nobody_special(
        {h: crowd[key] for key, h in known.items() if key in crowd}
    )
    settled = {row: rows[row] for row, key in keys.items() if key in standing}
    return {row: Response(its.outcome, answer=its.answer) for row, (_, its) in settled.items()}


def _note_commands(newcomers: Mapping[int, Refused]) -> None:
    """Someone who is new has no contact, no earlier command and no waiting reply."""
    queries.add_first_commands(
        [
            (queries.Mark(pk, its.pool_id, asked.date, asked.user.id, asked.message_id), its.reply)
            for pk, (asked, its) in newcomers.items()
            if its.reply
        ]
    )


def _nobody_special(known: Mapping[Holder, Refused]) -> set[str]:
    """A known person's command is left to the handler, which minds its order and their contact."""
    by_pool: dict[int, dict[int, str]] = defaultdict(dict)
    for holder, (request, its) in known.items():
        is_usual = not (holder.banned or holder.erased_at) and holder.reads == its.language
        if request.is_press and is_usual and not its.only_for_newcomers:
            by_pool[its.pool_id][holder.pk] = holder.key
    for pool_id, keys in by_pool.items():
        for claim in claims_in(pool_id, keys):
            keys.pop(claim.holder_id, None)
    return {key for keys in by_pool.values() for key in keys.values()}
