"""The guest list that an operator asks for.

It has no button, because a press would bring every name back in an update that is stored.
"""

from uuid import uuid4

from bot.guests import texts as words
from bot.guests.names import block, guests_of, plain_name, seats_of, stacked, with_party
from bot.models import Message
from bot.telegram.markup import Text, units
from bot.words.voice import Voice
from pools.draws import algorithm, results
from pools.models import Claim, Pool

# A longer list would take many messages, at one a second. The admin's export has no limit.
MAX_GUESTS = 500
# What a message leaves beside the title, the heading and the last line.
ROOM = 3600
LET_IN = "✓"
PREFIX = "guests:"


def key_prefix(pool_id: int) -> str:
    """Erasure finds the lists that were sent by this start of their keys."""
    return f"{PREFIX}{pool_id}:"


def guest_list(voice: Voice, pool: Pool, chat_id: int) -> list[Message]:
    guests = results.winners(pool) if pool.is_draw else guests_of(pool)
    shown = list(guests[:MAX_GUESTS])
    if not shown:
        params = voice.message(words.NOBODY).params()
        return [Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params)]
    total = seats_of(guests)
    pages: list[list[str]] = [[]]
    room = ROOM
    for number, claim in enumerate(shown, 1):
        line = _line(number, claim, pool)
        if (room := room - units(line) - 1) < 0:
            pages.append([])
            room = ROOM - units(line) - 1
        pages[-1].append(line)
    parts = [[block(lines)] for lines in pages]
    title = Text(voice.dated(pool.in_language("title", voice.language), pool))
    parts[0][:0] = [
        title,
        voice.message(words.WINNERS if pool.is_draw else words.COMING, count=total),
    ]
    if (more := total - sum(claim.party for claim in shown)) > 0:
        parts[-1].append(voice.message(words.MORE, count=more))
    return [
        Message(
            chat_id=chat_id,
            kind=Message.Kind.REPLY,
            params=stacked(each).params(),
            key=f"{key_prefix(pool.pk)}{uuid4().hex}",
        )
        for each in parts
    ]


def _line(number: int, claim: Claim, pool: Pool) -> str:
    holder = claim.holder
    name = with_party(plain_name(holder.name) or plain_name(holder.key), claim)
    notes = [holder.username and f"@{holder.username}", LET_IN if claim.checked_in_at else ""]
    if pool.prizes:
        notes.append(f"– {algorithm.prize_at(pool.prizes, claim.pick.position)}")
    return " ".join([f"{number}.", name, *filter(None, notes)])
