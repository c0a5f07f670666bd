"""What a competent aiogram bot would be: its own small schema, and only the indexes that it needs.

An update is a seen row, a person, a claim with its event, and an outbox row, in one transaction
before the 200. It keeps no payload, order of commands or reachability, and speaks one language.
"""

import json

from aiogram import Bot, Dispatcher, F
from aiogram.filters import CommandObject, CommandStart
from aiogram.types import CallbackQuery, Message, Update

from tests.benchmarks.peers import serve
from tests.benchmarks.rig import expect

SCHEMA = """
CREATE TABLE IF NOT EXISTS seen (update_id bigint PRIMARY KEY, at timestamptz DEFAULT now());
CREATE TABLE IF NOT EXISTS person (id bigint PRIMARY KEY, name text, username text);
CREATE TABLE IF NOT EXISTS pool (
    id serial PRIMARY KEY, slug text UNIQUE, remaining int CHECK (remaining >= 0), chat bigint);
CREATE TABLE IF NOT EXISTS claim (
    id bigserial PRIMARY KEY, pool int, person bigint, at timestamptz DEFAULT now(),
    UNIQUE (pool, person));
CREATE TABLE IF NOT EXISTS event (
    id bigserial PRIMARY KEY, claim bigint, kind text, at timestamptz DEFAULT now());
CREATE TABLE IF NOT EXISTS outbox (
    id bigserial PRIMARY KEY, chat bigint, params jsonb, state text DEFAULT 'queued');
CREATE INDEX IF NOT EXISTS unsent ON outbox (id) WHERE state = 'queued'
"""
# One statement is one transaction, so the pool's row is locked for no round trip. The person's row
# is their lock, and the unique index fails the rare claim that raced with their own other one.
CLAIM = """
WITH fresh AS (
    INSERT INTO seen (update_id) VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1
), known AS (
    INSERT INTO person SELECT $2, $3, $4 FROM fresh
    ON CONFLICT (id) DO UPDATE SET name = excluded.name, username = excluded.username RETURNING id
), own AS (
    SELECT FROM claim JOIN pool ON pool.id = claim.pool WHERE slug = $5 AND person = $2
), slot AS (
    UPDATE pool SET remaining = remaining - 1 FROM known
    WHERE slug = $5 AND remaining > 0 AND $6 AND NOT EXISTS (SELECT FROM own) RETURNING pool.id
), won AS (
    INSERT INTO claim (pool, person) SELECT id, $2 FROM slot RETURNING id
), noted AS (
    INSERT INTO event (claim, kind) SELECT id, 'granted' FROM won
), told AS (
    INSERT INTO outbox (chat, params)
    SELECT $2, coalesce((SELECT replace($7, '#', id::text) FROM won), $8)::jsonb
    FROM fresh WHERE $7 IS NOT NULL
)
SELECT EXISTS (SELECT FROM won), EXISTS (SELECT FROM fresh)
"""
HAS_ONE = "SELECT 1 FROM claim JOIN pool ON pool.id = claim.pool WHERE slug = $1 AND person = $2"
GATE = "SELECT chat FROM pool WHERE slug = $1 AND remaining > 0"

dispatcher = Dispatcher(disable_fsm=True)
# Pools that are sold out, or have no gate, need not be asked about again.
ungated = set()


@dispatcher.message(CommandStart(deep_link=True))
async def start(message: Message, command: CommandObject, event_update: Update, db):
    user, slug = message.from_user, command.args
    bold = [{"type": "bold", "offset": 22, "length": len(slug)}]
    news = {
        "text": f"You got it! A slot in {slug} is yours.",
        "entities": bold,
        "reply_markup": {"inline_keyboard": [[{"text": "Cancel", "callback_data": "c:#"}]]},
    }
    reply = {"text": f"Sold out: no slot is left in {slug}.", "entities": bold}
    person = user.id, user.full_name, user.username
    texts = json.dumps(news), json.dumps(reply)
    await db.fetchrow(CLAIM, event_update.update_id, *person, slug, True, *texts)


@dispatcher.callback_query(F.data.startswith("claim:"))
async def press(query: CallbackQuery, event_update: Update, bot: Bot, db):
    user, slug, is_member = query.from_user, query.data.removeprefix("claim:"), True
    if slug not in ungated and (chat := await db.fetchval(GATE, slug)):
        member = await bot.get_chat_member(chat, user.id)
        is_member = member.status in ("creator", "administrator", "member")
    else:
        ungated.add(slug)
    person = user.id, user.full_name, user.username
    won, is_new = await db.fetchrow(
        CLAIM, event_update.update_id, *person, slug, is_member, None, None
    )
    if won or (not is_new and await db.fetchval(HAS_ONE, slug, user.id)):
        return query.answer(url=f"https://t.me/dibs_bot?start={slug}")
    return query.answer(f"Sold out: no slot is left in {slug}.", show_alert=True)


def add_pool(deployment, slug, capacity, chat):
    for statement in SCHEMA.split(";"):
        deployment.sql(statement)
    values = slug, capacity, chat
    deployment.sql("INSERT INTO pool (slug, remaining, chat) VALUES (%s, %s, %s)", values)


def check_rows(deployment, people, slots, messages):
    counts = {
        f"seen WHERE update_id <= {people}": people,
        f"event JOIN claim ON claim.id = event.claim WHERE person <= {people}": slots,
        f"outbox WHERE chat <= {people}": messages,
    }
    for rows, wanted in counts.items():
        expect(rows, deployment.sql(f"SELECT count(*) FROM {rows}")[0][0], wanted)


if __name__ == "__main__":
    serve(dispatcher)
