"""A pool's stock of codes. Its capacity is the codes in stock plus those assigned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import QuerySet

from pools import queries
from pools.books import Books, open_books
from pools.errors import Refused
from pools.models import Claim, Code, Event, Pool
from pools.queries import CHUNK


@dataclass(frozen=True)
class Added:
    added: int
    # Codes that this pool already has, used or not.
    duplicates: int
    # Added codes that another pool has too, so that two people could end up with one.
    in_other_pools: int


@dataclass(frozen=True)
class Restocked:
    restocked: int
    # Codes that are not retired codes of this pool.
    skipped: int


def add_codes(
    pool: Pool,
    codes: Sequence[str],
    actor: str,
    *,
    dry_run: bool = False,
    advance: Callable[[int], object] = lambda count: None,
) -> Added:
    """Add all the new codes or none. `advance` is told how many more have been dealt with.

    This is one transaction, which may be the caller's. `pools.codes.importing` takes many.
    """
    if dry_run:
        return _go_through(Pool.objects.get(pk=pool.pk), codes, lambda fresh: None, advance)
    with transaction.atomic(), open_books(pool.pk, actor) as books:
        result = _go_through(books.pool, codes, partial(queries.add_stock, pool.pk), advance)
        count_in(books, result.added)
    return result


def _go_through(
    pool: Pool,
    codes: Sequence[str],
    store: Callable[[list[str]], None],
    advance: Callable[[int], object],
) -> Added:
    refuse_unless_it_takes_codes(pool)
    added = elsewhere = 0
    unique = list(dict.fromkeys(codes))
    for start in range(0, len(unique), CHUNK):
        chunk = unique[start : start + CHUNK]
        fresh, shared = sift(pool, chunk)
        store(fresh)
        added, elsewhere = added + len(fresh), elsewhere + shared
        advance(len(chunk))
    return Added(added, len(codes) - added, elsewhere)


def refuse_unless_it_takes_codes(pool: Pool) -> None:
    pool.refuse_if_called_off()
    if not pool.uses_codes and pool.largest_party() > 1:
        raise Refused(f"{pool.slug} takes parties, which cannot have codes. Make a new pool.")
    if not pool.uses_codes and pool.capacity:
        raise Refused(
            f"{pool.slug} has {pool.capacity:,} plain slots, and a pool cannot mix those with "
            "codes. Make a new pool for the codes."
        )


def sift(pool: Pool, codes: Sequence[str]) -> tuple[list[str], int]:
    """The codes that are new to this pool, and how many of those another pool has."""
    known = queries.codes_valued(codes)
    here = {code.value: code.import_id for code in known if code.pool_id == pool.pk}
    # That import may yet be undone, so its codes can be neither added nor called duplicates.
    if pool.actions.running().filter(pk__in=set(here.values()) - {None}).exists():
        raise Refused(f"An import of some of these codes into {pool.slug} is under way.")
    elsewhere = {code.value for code in known} - here.keys()
    return [value for value in codes if value not in here], len(elsewhere)


def count_in(books: Books, added: int) -> None:
    if added:
        books.pool.uses_codes = True
        books.pool.save(update_fields=["uses_codes"])
        books.resize(added, "codes added")


def spare_codes(books: Books) -> QuerySet[Code]:
    """The stock, less the oldest codes, which the open offers and holds will take."""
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
