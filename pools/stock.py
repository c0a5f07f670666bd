"""A pool's stock of codes. Its capacity is the codes in stock plus those assigned."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from django.db import connection, transaction
from django.db.models import QuerySet

from pools import queries
from pools.books import Books, open_books
from pools.errors import Refused
from pools.models import Claim, Code, Event, Pool
from pools.queries import CHUNK


@dataclass(frozen=True)
class Added:
    added: int
    # This pool already has these codes, used or not.
    duplicates: int
    # Another pool has these codes. They are left out, unless sharing them was allowed.
    in_other_pools: int


@dataclass(frozen=True)
class Restocked:
    restocked: int
    # These are not retired codes of this pool.
    skipped: int


def add_codes(
    pool: Pool,
    codes: Sequence[str],
    actor: str,
    *,
    dry_run: bool = False,
    allow_shared: bool = False,
    advance: Callable[[int], object] = lambda count: None,
) -> Added:
    """Add all the new codes or none. `advance` is told how many more have been dealt with.

    A code that another pool has could go to two people, so it needs `allow_shared`. This is one
    transaction, which may be the caller's. A large import goes in steps, as a long action.
    """
    if dry_run:
        pool = Pool.objects.get(pk=pool.pk)
        return _in_chunks(pool, codes, allow_shared, lambda fresh: None, advance)
    with open_for_import(pool.pk, actor) as books:
        store = partial(queries.add_stock, pool.pk)
        result = _in_chunks(books.pool, codes, allow_shared, store, advance)
        raise_capacity(books, result.added)
    return result


@contextmanager
def open_for_import(pool_id: int, actor: str) -> Iterator[Books]:
    """Imports take turns, or two pools could each find that the other lacks a code, and add it.

    The turn is taken before the pool's lock, so that waiting for it holds up no claim.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                lock = "SELECT pg_advisory_xact_lock(%s::regclass::oid::bigint)"
                cursor.execute(lock, [Code._meta.db_table])
        with open_books(pool_id, actor) as books:
            yield books


def _in_chunks(
    pool: Pool,
    codes: Sequence[str],
    allow_shared: bool,
    store: Callable[[list[str]], None],
    advance: Callable[[int], object],
) -> Added:
    refuse_unless_it_takes_codes(pool)
    added = elsewhere = 0
    unique = list(dict.fromkeys(codes))
    for start in range(0, len(unique), CHUNK):
        chunk = unique[start : start + CHUNK]
        fresh, shared = new_codes(pool, chunk, allow_shared)
        store(fresh)
        added, elsewhere = added + len(fresh), elsewhere + shared
        advance(len(chunk))
    return Added(added, len(codes) - added - (0 if allow_shared else elsewhere), elsewhere)


def refuse_unless_it_takes_codes(pool: Pool) -> None:
    pool.refuse_if_called_off()
    if not pool.uses_codes and pool.largest_party() > 1:
        raise Refused(f"{pool.slug} takes parties, which cannot have codes. Make a new pool.")
    if not pool.uses_codes and pool.capacity:
        raise Refused(
            f"{pool.slug} has {pool.capacity:,} plain slots, and a pool cannot mix those with "
            "codes. Make a new pool for the codes."
        )


def new_codes(pool: Pool, codes: Sequence[str], allow_shared: bool) -> tuple[list[str], int]:
    """Returns the codes to add, and how many of those that this pool lacks another pool has."""
    known = queries.codes_valued(codes)
    here = {code.value: code.import_id for code in known if code.pool_id == pool.pk}
    # That import may yet be undone, so its codes can be neither added nor called duplicates.
    if pool.actions.running().filter(pk__in=set(here.values()) - {None}).exists():
        raise Refused(f"An import of some of these codes into {pool.slug} is under way.")
    others = [code for code in known if code.value not in here]
    # The stock of a pool that was called off will never be given out, so it is free to move.
    called_off = Pool.objects.filter(called_off_at__isnull=False).values_list("pk", flat=True)
    dead = set(called_off) if others else set()
    elsewhere = {c.value for c in others if c.state != Code.State.STOCK or c.pool_id not in dead}
    left_out = here.keys() | (set() if allow_shared else elsewhere)
    return [value for value in codes if value not in left_out], len(elsewhere)


def raise_capacity(books: Books, added: int) -> None:
    if added:
        books.pool.uses_codes = True
        books.pool.save(update_fields=["uses_codes"])
        books.resize(added, "codes added")


def spare_codes(books: Books) -> QuerySet[Code]:
    """The stock without its oldest codes, which the open offers and holds will take."""
    stock = books.pool.codes.filter(state=Code.State.STOCK).order_by("pk")
    needed = books.pool.claims.filter(state__in=Claim.TIMED).count() if books.pool.uses_codes else 0
    return stock.filter(pk__gt=stock[needed - 1].pk) if needed else stock


@transaction.atomic
def withdraw_unused(pool: Pool, actor: str) -> int:
    """Remove the codes that nobody has or is about to get, and return how many."""
    with open_books(pool.pk, actor) as books:
        spare = list(spare_codes(books).values_list("pk", flat=True))
        # The ledger names a code that was restocked, so its row stays.
        named = set(books.pool.events.exclude(code=None).values_list("code", flat=True))
        staying = [pk for pk in spare if pk in named]
        for start in range(0, len(staying), CHUNK):
            chunk = Code.objects.filter(pk__in=staying[start : start + CHUNK])
            chunk.update(state=Code.State.RETIRED)
        queries.delete_codes([pk for pk in spare if pk not in named])
        if spare:
            books.resize(-len(spare), "codes withdrawn")
        Pool.objects.filter(pk=pool.pk).update(stock_in_doubt=False)
        return len(spare)


@transaction.atomic
def restock(pool: Pool, values: Sequence[str], actor: str) -> Restocked:
    """Put retired codes back on an operator's word that nobody has used them or will."""
    unique = list(dict.fromkeys(values))
    restocked = 0
    with open_books(pool.pk, actor) as books:
        for start in range(0, len(unique), CHUNK):
            named = books.pool.codes.filter(value__in=unique[start : start + CHUNK])
            retired = [code for code in named.order_by("pk") if code.state == Code.State.RETIRED]
            former = Claim.objects.filter(code__in=retired)
            claims = {claim.code_id: claim for claim in former.select_related("holder")}
            for code in retired:
                books.record(Event.Kind.RESTOCKED, claim=claims.get(code.pk), code=code)
            former.update(code=None)
            ids = [code.pk for code in retired]
            Code.objects.filter(pk__in=ids).update(state=Code.State.STOCK, seen_at=None)
            restocked += len(retired)
        if restocked:
            books.resize(restocked, "codes restocked")
    return Restocked(restocked, len(unique) - restocked)
