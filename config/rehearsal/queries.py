"""Reading a scratch database from outside, even before the code that owns it has migrated it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bot.sandbox import Past
from pools.models import Holder

TABLES = {"pools_holder", "pools_payment", "bot_message"}


def person_of(holder_key: str) -> int:
    return Holder(key=holder_key).telegram_id or 0


def read_past(database: Path) -> Past:
    with closing(sqlite3.connect(database)) as connection:
        sql = connection.execute
        if TABLES - {name for (name,) in sql("SELECT name FROM sqlite_master")}:
            return Past()
        holders = sql("SELECT key, name FROM pools_holder ORDER BY id")
        payments = sql("""
            SELECT p.charge_id, h.key, p.amount, p.state = 'refunded' FROM pools_payment p
            JOIN pools_holder h ON h.id = p.holder_id ORDER BY p.id
        """)
        ((last_message_id,),) = sql("SELECT max(telegram_message_id) FROM bot_message")
        return Past(
            people={id: name for key, name in holders if (id := Holder(key=key).telegram_id)},
            charges=[
                (charge_id, payer, amount, bool(refunded))
                for charge_id, key, amount, refunded in payments
                if (payer := Holder(key=key).telegram_id)
            ],
            last_message_id=last_message_id or 0,
        )
