"""The bot's statements that a crowd makes too often for the ORM. Each has a twin in the tests."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.utils import timezone

from bot.models import Attempt, CommandMark, Contact, Message, SeenUpdate
from pools.kit import sql
from pools.kit.bots import is_this_bot
from pools.kit.sql import kept_plans as kept_plans
from pools.kit.sql import ordinary_plans as ordinary_plans

# The conflict waits for a rival transaction, and then returns the answer that it committed.
_COUNT_REDELIVERIES = """
    ON CONFLICT (update_id, bot_id) DO UPDATE
    SET redeliveries = bot_seenupdate.redeliveries + excluded.redeliveries + 1
    RETURNING update_id, id, redeliveries, answer
"""
# Message ids order the messages of one chat only. Across chats, within a second, arrival decides.
_IF_NEWER = """
    ON CONFLICT (holder_id, pool_id) DO UPDATE SET date = excluded.date, chat_id = excluded.chat_id,
        message_id = excluded.message_id, marked_at = excluded.marked_at
    WHERE excluded.date > bot_commandmark.date OR excluded.date = bot_commandmark.date AND (
        excluded.chat_id != bot_commandmark.chat_id
        OR excluded.message_id > bot_commandmark.message_id)
    RETURNING holder_id
"""
# Steps through the index from each line to the next, however long they are.
_HEADS_OF_LINES = """
    id IN (WITH RECURSIVE head (id) AS (
        SELECT (SELECT id FROM bot_message WHERE state = 'queued'
            ORDER BY priority, line, id LIMIT 1)
        UNION ALL
        SELECT (SELECT id FROM bot_message WHERE state = 'queued'
            AND (priority, line) >= (previous.priority, previous.line + 1)
            ORDER BY priority, line, id LIMIT 1)
        FROM head JOIN bot_message previous ON previous.id = head.id
    ) SELECT id FROM head)
"""
_OR_REPLACE_CONTACT = "ON CONFLICT (holder_id) DO UPDATE SET " + ", ".join(
    f'"{name}" = excluded."{name}"' for name in sql.written_columns(Contact) if name != "holder_id"
)


class Arrival(NamedTuple):
    """What a new seen row holds, by the names of its columns."""

    update_id: int
    bot_id: int
    kind: str
    state: str
    user_id: int | None
    payload: str
    redeliveries: int
    # These are known by now only on the short path.
    outcome: str = ""
    answer: Any = None


class Mark(NamedTuple):
    holder_id: int
    pool_id: int
    date: int
    chat_id: int
    message_id: int


def count_arrivals(arrivals: Sequence[Arrival]) -> list[tuple[int, int, int, Any]]:
    """Insert, or count a redelivery. Return each update id, row id, redeliveries and answer."""
    now = timezone.now()
    rows = [(*arrival, now) for arrival in sorted(arrivals)]
    returned = sql.insert(SeenUpdate, [*Arrival._fields, "received_at"], rows, _COUNT_REDELIVERIES)
    return [(key, pk, count, answer and json.loads(answer)) for key, pk, count, answer in returned]


def save_outcomes(rows: Sequence[tuple[str, str, Any, int]]) -> None:
    """Each is a state, an outcome, an answer and the id of their seen row."""
    sql.update(SeenUpdate, ["state", "outcome", "answer"], rows)


def keep_newer_marks(marks: Sequence[Mark]) -> set[int]:
    """Return the holders whose mark is newer than the stored one, and has replaced it."""
    now = timezone.now()
    rows = [(*mark, now) for mark in marks]
    return {pk for (pk,) in sql.insert(CommandMark, [*Mark._fields, "marked_at"], rows, _IF_NEWER)}


def add_first_commands(commands: Sequence[tuple[Mark, dict[str, Any]]]) -> None:
    """For holders who were made just now: the contact, the mark and a reply with this content."""
    now, kind, priority = timezone.now(), Message.Kind.REPLY.value, Message.Priority.REPLY.value
    contacts = [(mark.holder_id, mark.chat_id, mark.date) for mark, _ in commands]
    sql.insert(Contact, ["holder_id", "chat_id", "blocked_date"], contacts)
    sql.insert(CommandMark, [*Mark._fields, "marked_at"], [(*mark, now) for mark, _ in commands])
    replies = [(mark.chat_id, kind, priority, mark.pool_id, params) for mark, params in commands]
    sql.insert(Message, ["chat_id", "kind", "priority", "line", "params"], replies)


def contacts_of(holder_ids: Collection[int]) -> list[Contact]:
    """Those of their contacts that belong to this bot."""
    contacts = sql.select_in(Contact, "holder_id", holder_ids)
    return [contact for contact in contacts if is_this_bot(contact.bot_id)]


def save_contacts(contacts: Sequence[Contact]) -> None:
    sql.insert_all(contacts, _OR_REPLACE_CONTACT)


def add_messages(messages: Sequence[Message]) -> None:
    """The objects are not given their ids. A message whose key has been used is left out."""
    # Watching for a conflict costs PostgreSQL an extra log record for each row.
    sql.insert_all(messages, "ON CONFLICT DO NOTHING" if any(each.key for each in messages) else "")


def unsettled_messages(chat_ids: Collection[int]) -> list[Message]:
    # The query does not name the state, or a planner might walk the whole queue in a rush.
    messages = sql.select_in(Message, "chat_id", chat_ids, "AND settled_at IS NULL")
    return [message for message in messages if is_this_bot(message.bot_id)]


def unproved_messages(chat_ids: Collection[int]) -> list[Message]:
    """The messages that may have arrived, and whose id at Telegram is not known."""
    unproved = """AND (state IN ('sending', 'unknown')
        OR state = 'sent' AND kind = 'post' AND telegram_message_id IS NULL)"""
    messages = sql.select_in(Message, "chat_id", chat_ids, unproved)
    return [message for message in messages if is_this_bot(message.bot_id)]


def heads_of_lines() -> list[Message]:
    """The oldest queued message of each priority and line."""
    return sql.select(Message, _HEADS_OF_LINES)


def save_messages(messages: Sequence[Message], *fields: str) -> None:
    sql.update_all(messages, fields)


def add_attempts(attempts: Sequence[Attempt]) -> None:
    sql.insert_all(attempts)


def save_attempts(attempts: Sequence[Attempt], *fields: str) -> None:
    sql.update_all(attempts, fields)
