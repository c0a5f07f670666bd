"""A person's /claim and /cancel take effect in the order they were written, not delivered."""

from collections.abc import Sequence

from bot import queries
from bot.turns import Turn


def overtaken(turns: Sequence[Turn]) -> set[int]:
    """Mark each person's command, and return the holders whose command is not their newest.

    A cancel is marked even if it finds no claim, so the claim that it overtook is ignored. The
    same message under a new update id is not newer than itself. Presses carry no time.
    """
    marks = [
        queries.Mark(turn.holder.pk, turn.pool.pk, asked.date, asked.chat.id, asked.message_id)
        for turn in turns
        if turn.pool and (asked := turn.request).chat and not asked.is_press
    ]
    return {mark.holder_id for mark in marks} - queries.keep_newer_marks(marks)
