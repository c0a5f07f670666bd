"""The arithmetic of a draw, which is public and fixed: every published proof depends on it."""

from collections.abc import Container, Iterable
from hashlib import sha256
from itertools import islice

# How long a would-be winner whom Telegram cannot find has to open the bot.
CONFIRM_SECONDS = 24 * 3600


def digest_of(slug: str, prizes: int, tickets: Iterable[int]) -> str:
    digest = sha256(f"{slug}\n{prizes}".encode())
    for ticket in tickets:
        digest.update(b"\n%d" % ticket)
    return digest.hexdigest()


def randomness_of(signature: str) -> str:
    return sha256(bytes.fromhex(signature)).hexdigest()


def order_of(tickets: Iterable[int], randomness: str, digest: str) -> list[int]:
    prefix = f"{randomness}:{digest}:".encode()
    return sorted(tickets, key=lambda ticket: sha256(b"%s%d" % (prefix, ticket)).digest())


def winners_of(order: Iterable[int], prizes: int, passed_over: Container[int]) -> list[int]:
    return list(islice((ticket for ticket in order if ticket not in passed_over), prizes))
