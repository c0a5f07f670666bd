"""The arithmetic of a draw, which is public and fixed: every published proof depends on it."""

from collections.abc import Container, Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import accumulate, islice, pairwise
from operator import itemgetter
from typing import Any, TypedDict

# How long a would-be winner whom Telegram cannot find has to open the bot.
CONFIRM_SECONDS = 24 * 3600


class Prize(TypedDict):
    """A named prize. A giveaway lists them best first."""

    name: str
    count: int


def digest_of(
    slug: str,
    prizes: int,
    tickets: Iterable[int],
    named: Sequence[Prize] = (),
    chances: Mapping[int, int] | None = None,
) -> str:
    """`chances` has only the tickets with more than one."""
    digest = sha256(f"{slug}\n{prizes}".encode())
    for ticket in tickets:
        digest.update(b"\n%d" % ticket)
    for prize in named:
        digest.update(f"\nprize:{prize['count']}:{prize['name']}".encode())
    for pair in sorted((chances or {}).items()):
        digest.update(b"\nchances:%d:%d" % pair)
    return digest.hexdigest()


def randomness_of(signature: str) -> str:
    return sha256(bytes.fromhex(signature)).hexdigest()


def order_of(
    tickets: Iterable[int], randomness: str, digest: str, chances: Mapping[int, int] | None = None
) -> list[int]:
    """Each chance is a hash, and a ticket's lowest counts. So nobody is in the order twice."""
    prefix, several = f"{randomness}:{digest}:".encode(), chances or {}

    def score(ticket: int) -> bytes:
        text = b"%s%d" % (prefix, ticket)
        lowest = sha256(text).digest()
        for chance in range(2, several.get(ticket, 1) + 1):
            lowest = min(lowest, sha256(b"%s:%d" % (text, chance)).digest())
        return lowest

    return sorted(tickets, key=score)


def winners_of(order: Iterable[int], prizes: int, passed_over: Container[int]) -> list[int]:
    return list(islice((ticket for ticket in order if ticket not in passed_over), prizes))


def awards_of(
    order: Sequence[int], named: Sequence[Prize], passed_over: Iterable[int]
) -> list[dict[str, Any]]:
    """Each place among the winners, with its prize and its ticket.

    Each of `passed_over` in turn hands its own place to the next reserve. Raises KeyError for one
    that has no place when its turn comes.
    """
    if not named:
        return []
    prizes = sum(prize["count"] for prize in named)
    positions = {ticket: position for position, ticket in enumerate(order[:prizes], 1)}
    reserves = islice(order, prizes, None)
    for ticket in passed_over:
        position = positions.pop(ticket)
        if reserve := next(reserves, None):
            positions[reserve] = position
    return [
        {"place": position, "prize": prize_at(named, position), "ticket": ticket}
        for ticket, position in sorted(positions.items(), key=itemgetter(1))
    ]


def spans_of(named: Sequence[Prize]) -> list[range]:
    """The places among the winners that get each prize."""
    ends = list(accumulate((prize["count"] for prize in named), initial=1))
    return [range(first, end) for first, end in pairwise(ends)]


def prize_at(named: Sequence[Prize], position: int) -> str:
    """The name of this place's prize, or nothing if prizes have no names."""
    pairs = zip(named, spans_of(named), strict=True)
    return next((prize["name"] for prize, span in pairs if position in span), "")
