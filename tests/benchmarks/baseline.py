"""The bot that Dibs is measured against: aiogram, asyncpg and uvloop.

It makes Dibs's writes for `/start SLUG` in Dibs's tables, in one transaction before its 200, with
prepared statements and as few round trips as they allow.
"""

import json

from aiogram import Bot, Dispatcher
from aiogram.filters import CommandObject, CommandStart
from aiogram.types import Message, Update

from tests.benchmarks.peers import serve

ARRIVE = """
WITH seen AS (
    INSERT INTO bot_seenupdate (bot_id, update_id, kind, state, user_id, payload, outcome, error,
                                redeliveries, received_at, format)
    VALUES ($1, $2, 'message', 'handled', $3, $4, '', '', 0, now(), 2)
    ON CONFLICT (update_id, bot_id) DO UPDATE SET redeliveries = bot_seenupdate.redeliveries + 1
    RETURNING id, redeliveries
), holder AS (
    INSERT INTO pools_holder (key, name, username, language, app_language, banned, created_at)
    SELECT 'tg:' || $3::bigint, $5, $6, '', '', false, now() FROM seen WHERE redeliveries = 0
    ON CONFLICT (key) DO UPDATE SET name = excluded.name, username = excluded.username
    RETURNING id
), contact AS (
    INSERT INTO bot_contact (holder_id, chat_id, blocked, blocked_date, heard_at, greeted,
                             subscribed, subscribed_date, subscribed_message_id, bot_id)
    SELECT id, $3, false, $7, now(), false, true, 0, 0, 0 FROM holder
    ON CONFLICT (holder_id) DO UPDATE SET blocked = false, heard_at = now()
), pool AS (
    SELECT id, title, remaining FROM pools_pool WHERE slug = $9
), mark AS (
    INSERT INTO bot_commandmark (holder_id, pool_id, date, chat_id, message_id, marked_at)
    SELECT holder.id, pool.id, $7, $3, $8, now() FROM holder, pool
    ON CONFLICT (holder_id, pool_id) DO UPDATE
    SET date = excluded.date, message_id = excluded.message_id, marked_at = now()
    WHERE (excluded.date, excluded.message_id) > (bot_commandmark.date, bot_commandmark.message_id)
    RETURNING holder_id
)
SELECT seen.id AS seen, mark.holder_id AS holder, pool.id AS pool, title, remaining,
       EXISTS (SELECT FROM pools_claim WHERE holder_id = mark.holder_id AND pool_id = pool.id
               AND state IN ('granted', 'held', 'offered', 'waiting')) AS has_one
FROM seen, mark, pool
"""
MESSAGE = """
    INSERT INTO bot_message (chat_id, kind, priority, state, params, claim_id, attempt_number,
                             error, needs_pointer, created_at, due_at, drawn_for, bot_id)
"""
WIN = f"""
WITH slot AS (
    UPDATE pools_pool SET remaining = remaining - 1 WHERE id = $1 AND remaining > 0 RETURNING id
), claim AS (
    INSERT INTO pools_claim (pool_id, holder_id, state, rank, price_stars, extensions, claimed_at,
                             collected_at)
    SELECT id, $2, 'granted', 0, 0, 0, now(), now() FROM slot RETURNING id
), event AS (
    INSERT INTO pools_event (pool_id, holder_id, claim_id, kind, reason, actor, capacity_change,
                             taken_change, at)
    SELECT $1, $2, id, 'granted', '', 'holder', 0, 1, now() FROM claim
), news AS (
    {MESSAGE}
    SELECT $3, 'news', 0, 'queued', replace($4, '#', id::text)::jsonb, id, 0, '', true,
           now(), now(), 'granted', 0
    FROM claim
)
UPDATE bot_seenupdate SET outcome = $6 FROM claim WHERE bot_seenupdate.id = $5 RETURNING 1
"""
REFUSE = f"""
WITH reply AS (
    {MESSAGE} VALUES ($1, 'reply', 1, 'queued', $2, NULL, 0, '', false, now(), now(), '', 0)
)
UPDATE bot_seenupdate SET outcome = $4 WHERE id = $3
"""

dispatcher = Dispatcher(disable_fsm=True)


@dispatcher.message(CommandStart(deep_link=True))
async def claim(message: Message, command: CommandObject, event_update: Update, bot: Bot, db):
    user, slug = message.from_user, command.args
    payload = event_update.model_dump_json(exclude_unset=True, by_alias=True)
    async with db.acquire() as connection, connection.transaction():
        row = await connection.fetchrow(
            ARRIVE,
            *(bot.id, event_update.update_id, user.id, payload, user.full_name, user.username),
            *(int(message.date.timestamp()), message.message_id, slug),
        )
        if not row:
            return
        bold = [{"type": "bold", "offset": 22, "length": len(row["title"])}]
        if row["remaining"] and not row["has_one"]:
            news = {
                "text": f"You got it! A slot in {row['title']} is yours.",
                "entities": bold,
                "reply_markup": {"inline_keyboard": [[{"text": "Cancel", "callback_data": "c:#"}]]},
            }
            ids = row["pool"], row["holder"], user.id
            outcome = f"{slug}: granted"
            if await connection.fetchval(WIN, *ids, json.dumps(news), row["seen"], outcome):
                return
        reply = {"text": f"Sold out: no slot is left in {row['title']}.", "entities": bold}
        outcome = f"{slug}: {'already granted' if row['has_one'] else 'sold_out'}"
        await connection.execute(REFUSE, user.id, json.dumps(reply), row["seen"], outcome)


if __name__ == "__main__":
    serve(dispatcher)
