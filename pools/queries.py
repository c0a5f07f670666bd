"""The statements that a crowd makes too often for the ORM. Each has a twin in the tests."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import Model

from pools.kit import sql
from pools.kit.sql import CHUNK as CHUNK
from pools.kit.sql import compiled_update as compiled_update
from pools.kit.sql import kept_plans as kept_plans
from pools.models import Claim, Code, Event, Holder, Lineup, Pool

_OF_A_HOLDER = ["key", "name", "username", "app_language"]
_KEEPS_NAME = "excluded.name = '' OR pools_holder.erased_at IS NOT NULL"
_RENAME = f"""
    ON CONFLICT ("key") DO UPDATE SET
    name = CASE WHEN {_KEEPS_NAME} THEN pools_holder.name ELSE excluded.name END,
    username = CASE WHEN {_KEEPS_NAME} THEN pools_holder.username ELSE excluded.username END,
    app_language = CASE WHEN excluded.app_language = '' OR pools_holder.erased_at IS NOT NULL
        THEN pools_holder.app_language ELSE excluded.app_language END
"""


def upsert_holders(
    names: Mapping[str, tuple[str, str]], app_languages: Mapping[str, str] = {}
) -> list[Holder]:
    """Create or lock, in the order of the keys. An empty name or language changes nothing.

    Nor does any, for someone who was once erased: it may be from before the erasure.
    """
    return sql.upsert(Holder, _OF_A_HOLDER, _holder_rows(names, app_languages), _RENAME)


def add_holders(
    names: Mapping[str, tuple[str, str]], app_languages: Mapping[str, str] = {}
) -> dict[str, int]:
    """Create those who do not exist, and return their ids by key. The others are not locked."""
    only_new = 'ON CONFLICT DO NOTHING RETURNING "key", id'
    return dict(sql.insert(Holder, _OF_A_HOLDER, _holder_rows(names, app_languages), only_new))


def _holder_rows(names: Mapping[str, tuple[str, str]], languages: Mapping[str, str]) -> sql.Rows:
    return [
        (key, name[:200], user[:64], languages.get(key, "")[:12])
        for key, (name, user) in sorted(names.items())
    ]


def lock_pools(ids: Collection[int]) -> list[Pool]:
    return sql.select_in(Pool, "id", ids, _locking())


def lock_lone_pools(ids: Collection[int]) -> list[Pool]:
    """Locks and returns none at all if any of them is in a family."""
    if len(ids) == 1:
        return sql.select_in(Pool, "id", ids, f"AND family IS NULL {_locking()}")
    return sql.select_in(Pool, "id", ids, f"AND NOT EXISTS ({_families(ids)}) {_locking()}")


def lock_families(pool_ids: Collection[int]) -> list[Lineup]:
    return sql.select(Lineup, f"id IN ({_families(pool_ids)}) {_locking()}") if pool_ids else []


def _families(pool_ids: Collection[int]) -> str:
    numbers = ", ".join(str(int(each)) for each in pool_ids)
    return f"SELECT family FROM pools_pool WHERE id IN ({numbers}) AND family IS NOT NULL"


def _locking() -> str:
    lock = connection.ops.for_update_sql(no_key=True) if connection.vendor == "postgresql" else ""
    return f"ORDER BY id {lock}"


def pools_named(slugs: Collection[str]) -> list[Pool]:
    return sql.select(Pool, f"slug IN ({', '.join(['%s'] * len(slugs))})", *slugs) if slugs else []


def claims_of(holder_ids: Collection[int]) -> list[Claim]:
    """Asked by holder alone, so that no planner can prefer to walk a crowded pool."""
    return sql.select_in(Claim, "holder_id", holder_ids)


def claims_in(pool_id: int, holder_ids: Collection[int]) -> list[Claim]:
    # The `+ 0` keeps the planner to the index of holders.
    return sql.select_in(Claim, "holder_id", holder_ids, f"AND pool_id + 0 = {pool_id:d}")


def overdue_claims(pool_id: int, now: datetime) -> list[Claim]:
    # The `+ 0` keeps the planner to the index of deadlines, away from the pool's many claims.
    overdue = "state IN ('held', 'offered') AND expires_at <= %s AND pool_id + 0 = %s"
    return sql.select(Claim, overdue, connection.ops.adapt_datetimefield_value(now), pool_id)


def add_claims(claims: Sequence[Claim]) -> None:
    sql.insert_all(claims)


def save_claims(claims: Sequence[Claim], *fields: str) -> None:
    sql.update_all(claims, fields)


def add_events(events: Sequence[Event]) -> None:
    sql.insert_all(events)


def codes_valued(values: Sequence[str]) -> list[Code]:
    """Of any pool, those of an import under way too."""
    return sql.select_each(Code, "value", values)


def delete_codes(ids: Sequence[int]) -> None:
    sql.delete(Code, ids)


def add_stock(pool_id: int, values: Sequence[str], import_id: int | None = None) -> None:
    rows = [(pool_id, value, import_id) for value in values]
    sql.insert(Code, ["pool_id", "value", "import_id"], rows)


def lineups_numbered(ids: Collection[int]) -> list[Lineup]:
    return sql.select_in(Lineup, "id", ids)


def add_unless_there(model: type[Model], rows: Sequence[Mapping[str, Any]]) -> None:
    """For a subject's table. The rows name the same columns, and one that conflicts is left out."""
    if rows:
        sql.insert(model, [*rows[0]], [[*row.values()] for row in rows], "ON CONFLICT DO NOTHING")


def save_entries(pool: Pool) -> None:
    sql.update_all([pool], ["entries", "tickets_issued"])
