"""A long history for a deployment, written straight into its tables."""

import json

from config.rehearsal.deployment import SANDBOX_TOKEN

# Far from the ids that the sandbox gives out, so that a benchmark's own updates are new.
FIRST_UPDATE_ID = 4_000_000_000
FIRST_USER_ID = 9_000_000_000
PEOPLE = 200_000
# Within the 72 hours for which updates are kept, so that pruning leaves them alone.
SPAN_SECONDS = 48 * 3600

_PERSON = {"id": FIRST_USER_ID, "first_name": "Maria", "last_name": "Keller", "username": "mkeller"}
_SENDER = {**_PERSON, "is_bot": False, "language_code": "en"}
_IN_CHAT = {"message_id": 4711, "chat": {**_PERSON, "type": "private"}, "date": 1_790_000_000}
_TEXT = {
    "text": "You have a slot in Autumn workshop. Keep this message: /mine shows it again.",
    "entities": [{"type": "bold", "offset": 19, "length": 15}],
    "reply_markup": {"inline_keyboard": [[{"text": "Cancel", "callback_data": "cancel:123456"}]]},
}
COMMAND = {
    "update_id": FIRST_UPDATE_ID,
    "message": {
        **_IN_CHAT,
        "from": _SENDER,
        "text": "/start autumn-workshop",
        "entities": [{"offset": 0, "length": 6, "type": "bot_command"}],
    },
}
PRESS = {
    "update_id": FIRST_UPDATE_ID,
    "callback_query": {
        "id": "4382736450192837465",
        "from": _SENDER,
        "message": {
            **_IN_CHAT,
            **_TEXT,
            "from": {"id": 4242, "is_bot": True, "first_name": "Dibs"},
        },
        "chat_instance": "-8273645019283746501",
        "data": "claim:autumn-workshop",
    },
}


def ago(deployment, seconds):
    """SQL for a time in the past. `seconds` is SQL too."""
    if deployment.database_url:
        return f"now() - ({seconds}) * interval '1 second'"
    return f"datetime('now', '-' || ({seconds}) || ' seconds')"


def counting(rows):
    """SQL for a table `n` whose column `i` runs from 1."""
    return (
        "WITH RECURSIVE n(i) AS "
        f"(SELECT CAST(1 AS bigint) UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    )


def fill(deployment, rows):
    """Add `rows` seen updates, and `rows` settled messages with an attempt each.

    Nothing in them is left to do or to warn of, and `audit` stays clean.
    """
    then = ago(deployment, f"({rows} - i) * {SPAN_SECONDS} / {rows} + 600")
    user = f"{FIRST_USER_ID} + i * 7919 %% {PEOPLE}"
    deployment.sql(
        f"""
        INSERT INTO bot_seenupdate (bot_id, update_id, kind, state, user_id, payload, outcome,
                                    error, redeliveries, received_at, format)
        {counting(rows)}
        SELECT {SANDBOX_TOKEN.partition(":")[0]}, {FIRST_UPDATE_ID} + i,
               CASE WHEN i %% 2 = 0 THEN 'message' ELSE 'callback_query' END,
               CASE WHEN i %% 50 = 0 THEN 'ignored' ELSE 'handled' END, {user},
               CASE WHEN i %% 2 = 0 THEN '{json.dumps(COMMAND)}' ELSE '{json.dumps(PRESS)}' END,
               'autumn-workshop: sold_out', '', CASE WHEN i %% 97 = 0 THEN 1 ELSE 0 END, {then}, 2
        FROM n
        """
    )
    deployment.sql(
        f"""
        INSERT INTO bot_message (chat_id, kind, priority, state, params, attempt_number, error,
                                 telegram_message_id, needs_pointer, created_at, due_at, settled_at,
                                 drawn_for, bot_id)
        {counting(rows)}
        SELECT {user}, CASE WHEN i %% 5 = 0 THEN 'news' ELSE 'reply' END,
               CASE WHEN i %% 5 = 0 THEN 0 ELSE 1 END,
               CASE WHEN i %% 101 = 0 THEN 'failed' ELSE 'sent' END,
               '{json.dumps(_TEXT)}', 1, '', i, FALSE, {then}, {then}, {then}, '', 0
        FROM n
        """
    )
    deployment.sql(
        f"""
        INSERT INTO bot_attempt (message_id, number, chat_id, result, started_at, busy_until, error)
        SELECT id, 1, chat_id, CASE WHEN state = 'sent' THEN 'sent' ELSE 'not_sent' END,
               due_at, due_at, ''
        FROM bot_message WHERE chat_id >= {FIRST_USER_ID}
        """
    )
    if deployment.database_url:
        # As autovacuum would have, while the history grew.
        deployment.sql("VACUUM ANALYZE")
