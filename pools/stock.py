"""A pool's stock of codes. Its capacity is the codes in stock plus those assigned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.db import transaction

from pools import queries
from pools.books import open_books
from pools.errors import Refused
from pools.models import Code, Pool
from pools.queries import CHUNK


@dataclass(frozen=True)
class Added:
    added: int
    # Codes that this pool already has, used or not.
    duplicates: int
    # Added codes that another pool has too, so that two people could end up with one.
    in_other_pools: int


@transaction.atomic
def add_codes(
    pool: Pool,
    codes: Sequence[str],
    actor: str,
    *,
    dry_run: bool = False,
    advance: Callable[[int], object] = lambda count: None,
) -> Added:
    """Add all the new codes or none. `advance` is told how many more have been dealt with."""
    new: list[str] = []
    elsewhere = 0
    unique = list(dict.fromkeys(codes))
    with open_books(pool.pk, actor) as books:
        pool = books.pool
        pool.refuse_if_called_off()
        if not pool.uses_codes and pool.capacity:
            raise Refused(
                f"{pool.slug} has {pool.capacity:,} plain slots, and a pool cannot mix those with "
                "codes. Make a new pool for the codes."
            )
        for start in range(0, len(unique), CHUNK):
            chunk = unique[start : start + CHUNK]
            known = list(Code.objects.filter(value__in=chunk).values_list("value", "pool"))
            here = {value for value, pool_id in known if pool_id == pool.pk}
            elsewhere += len({value for value, _ in known} - here)
            fresh = [value for value in chunk if value not in here]
            if not dry_run:
                queries.add_stock(pool.pk, fresh)
            new += fresh
            advance(len(chunk))
        if new and not dry_run:
            pool.uses_codes = True
            pool.save(update_fields=["uses_codes"])
            books.resize(len(new), "codes added")
    return Added(len(new), len(codes) - len(new), elsewhere)


@transaction.atomic
def withdraw_unused(pool: Pool, actor: str) -> int:
    """Delete the codes that nobody has or is about to get, and return how many."""
    with open_books(pool.pk, actor) as books:
        spare = books.pool.remaining if books.pool.uses_codes else 0
        newest = books.pool.codes.filter(state=Code.State.STOCK).order_by("-pk")
        for start in range(0, spare, CHUNK):
            ids = list(newest.values_list("pk", flat=True)[: min(CHUNK, spare - start)])
            Code.objects.filter(pk__in=ids).delete()
        if spare:
            books.resize(-spare, "codes withdrawn")
        return spare
