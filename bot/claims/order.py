"""A person's /claim and /cancel take effect in the order they were written, not delivered."""

from collections.abc import Sequence

from django.utils import timezone

from bot.models import CommandMark
from bot.visits import Turn
from pools.kit.sql import insert

# Message ids order the messages of one chat only. Across chats, within a second, arrival decides.
_IF_NEWER = """
    ON CONFLICT (holder_id, pool_id) DO UPDATE SET date = excluded.date, chat_id = excluded.chat_id,
        message_id = excluded.message_id, marked_at = excluded.marked_at
    WHERE excluded.date > bot_commandmark.date OR excluded.date = bot_commandmark.date AND (
        excluded.chat_id != bot_commandmark.chat_id
        OR excluded.message_id > bot_commandmark.message_id)
    RETURNING holder_id
"""


def overtaken(turns: Sequence[Turn]) -> set[int]:
    """Mark each person's command, and return the holders whose command is not their newest.

    A cancel is marked even if it finds no claim, so the claim that it overtook is ignored. The
    same message under a new update id is not newer than itself. Presses carry no time.
    """
    now = timezone.now()
    marks = [
        (turn.holder.pk, turn.pool.pk, request.date, request.chat.id, request.message_id, now)
        for turn in turns
        if turn.pool and (request := turn.request).chat and not request.is_press
        if request.is_claim or request.action == "/cancel"
    ]
    fields = ["holder_id", "pool_id", "date", "chat_id", "message_id", "marked_at"]
    newest = {holder_id for (holder_id,) in insert(CommandMark, fields, marks, _IF_NEWER)}
    return {mark[0] for mark in marks} - newest
