"""The locking contract.

- The order is seen updates, holders, families, pools, each sorted.
- A family is a lineup's options together with all that it needs or that needs it. One lineup's row
  is the lock of the whole family, so whoever has it may lock its other pools later, in any order.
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

from pools import queries
from pools.models import Holder, Pool

NAMELESS = ("", "")


def lock_holders(
    names: Mapping[str, tuple[str, str]], app_languages: Mapping[str, str] = {}
) -> dict[str, Holder]:
    """Create or lock holders by key, and store the (name, username) that each now goes by.

    Someone who was once erased is named only by `welcome_back`.
    """
    return {holder.key: holder for holder in queries.upsert_holders(names, app_languages)}


def welcome_back(holder: Holder, name: str, username: str, app_language: str = "") -> None:
    """Name a locked holder who has been heard from since their erasure."""
    known = (holder.name, holder.username, holder.app_language)
    if name and known != (now := (name[:200], username[:64], app_language[:12] or known[2])):
        holder.name, holder.username, holder.app_language = now
        holder.save(update_fields=["name", "username", "app_language"])


def lock_holder(key: str) -> Holder:
    return lock_holders({key: NAMELESS})[key]


def lock_pools(ids: Collection[int]) -> list[Pool]:
    """In the order of their ids, after the rows of their families if they have any."""
    pools = queries.lock_lone_pools(ids)
    locked: set[int | None] = {None}
    # It goes round again only if an operator has regrouped them while we waited. That lock comes
    # late, and a transaction that it leads into a deadlock is repeated.
    while len(pools) < len(set(ids)) or any(pool.family not in locked for pool in pools):
        locked.update(lineup.pk for lineup in queries.lock_families(ids))
        pools = queries.lock_pools(ids)
        ids = [pool.pk for pool in pools]
    return pools
