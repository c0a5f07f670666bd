"""The locking contract.

- The order is seen updates, holders, pools, each sorted.
- Every change to a pool or its claims first locks the pool row and reads it again. A decrement
  that matches no row takes no lock, so without this a release could miss someone who is just
  joining the waitlist. Only refusals skip the lock.
- Whatever a person does, and every change to a granted claim, first locks the holder. Showing a
  code therefore needs the holder's lock alone.
- Locks are FOR NO KEY UPDATE: deferred foreign keys lock their targets at commit, which would
  deadlock with a plain FOR UPDATE.

On SQLite a transaction holds the only write lock from its start, and all of this is free.
"""

from collections.abc import Collection, Mapping

from django.db import connection
from django.utils import timezone

from pools.kit.sql import insert, select_in
from pools.models import Holder, Pool

NAMELESS = ("", "")


def lock_holders(names: Mapping[str, tuple[str, str]]) -> dict[str, Holder]:
    """Create or lock holders by key, and store the (name, username) that each now goes by."""
    now = timezone.now()
    renaming = ", ".join(
        f"{column} = CASE excluded.name WHEN '' THEN pools_holder.{column} "
        f"ELSE excluded.{column} END"
        for column in ("name", "username")
    )
    rows = insert(
        Holder,
        ["key", "name", "username", "banned", "created_at"],
        [(key, name[:200], user[:64], False, now) for key, (name, user) in sorted(names.items())],
        f'ON CONFLICT ("key") DO UPDATE SET {renaming} RETURNING id, "key", name, username, banned',
    )
    loaded = ["id", "key", "name", "username", "banned"]
    return {row[1]: Holder.from_db("default", loaded, [*row[:4], bool(row[4])]) for row in rows}


def lock_holder(key: str) -> Holder:
    return lock_holders({key: NAMELESS})[key]


def lock_pools(ids: Collection[int]) -> list[Pool]:
    lock = connection.ops.for_update_sql(no_key=True) if connection.vendor == "postgresql" else ""
    return select_in(Pool, "id", ids, f"ORDER BY id {lock}")
