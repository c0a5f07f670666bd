"""Guests' names as a block of plain text.

The block is one entity of code, in which Telegram makes no link, mention or command of a name.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet, Sum

from bot.telegram.markup import Text, units
from bot.words.voice import cut
from pools.models import Claim, Holder, Pool

MAX_NAME = 32
# Persian and emoji need these two joiners. Other invisible characters are dropped, because some
# of them reverse the direction of a line.
_JOINERS = "\u200c\u200d"


def guests_of(pool: Pool) -> QuerySet[Claim]:
    """In the order in which they signed up."""
    return pool.claims.filter(state=Claim.State.GRANTED).select_related("holder").order_by("pk")


def seats_of(guests: QuerySet[Claim]) -> int:
    return int(guests.aggregate(seats=Sum("party", default=0))["seats"])


def plain_name(name: str) -> str:
    seen = (
        c
        for c in " ".join(name.split())
        if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf")
    )
    return cut("".join(seen).strip(), MAX_NAME)


def with_party(name: str, claim: Claim) -> str:
    return f"{name} +{claim.party - 1}" if claim.party > 1 else name


def name_of(holder: Holder) -> str:
    """For an operator, who may know them only by their username."""
    name = plain_name(holder.name) or plain_name(holder.key)
    return f"{name} @{holder.username}" if holder.username else name


def label_of(claim: Claim) -> str:
    return with_party(name_of(claim.holder), claim)


def block(lines: Sequence[str]) -> Text:
    text = "\n".join(lines)
    return Text(text, [{"type": "code", "offset": 0, "length": units(text)}] if text else [])


def stacked(parts: Sequence[Text]) -> Text:
    """A line break between each two, and the first one's buttons."""
    whole = replace(parts[0], entities=list(parts[0].entities))
    for part in parts[1:]:
        shift = units(whole.text) + 1
        whole.entities += [each | {"offset": each["offset"] + shift} for each in part.entities]
        whole.text += f"\n{part.text}"
    return whole
