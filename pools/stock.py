"""A pool's stock of codes. Its capacity is the codes in stock plus those assigned.

A giveaway with named prizes is the exception. Each of its codes belongs to one prize, by that
prize's rank from 1, and its capacity does not follow them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from django.db import connection, transaction
from django.db.models import Count, QuerySet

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
    # How many were added to each named prize, by its rank.
    by_prize: Mapping[int, int] = field(default_factory=dict)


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
    prize: int = 0,
    advance: Callable[[int], object] = lambda count: None,
) -> Added:
    """Add all the new codes or none. `advance` is told how many more have been dealt with.

    A code that another pool has could go to two people, so it needs `allow_shared`. This is one
    transaction, which may be the caller's. A large import goes in steps, as a long action.
    `prize` is the rank of the named prize that gets them. See `Dealer` for what 0 does.
    """
    if dry_run:
        pool = Pool.objects.get(pk=pool.pk)
        return _in_chunks(Dealer(pool, prize), codes, allow_shared, lambda dealt: None, advance)
    with open_for_import(pool.pk, actor) as books:
        dealer = Dealer(books.pool, prize)
        result = _in_chunks(dealer, codes, allow_shared, partial(store, pool.pk), advance)
        count_change(books, result.added, "codes added")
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


class Dealer:
    """Decides which prize each new code is for. It refuses if the pool cannot take the codes.

    Unless one prize is chosen, each gets as many as it lacks, best first, and the last gets the
    spares. In a pool with no named prizes every code has the rank 0.
    """

    def __init__(self, pool: Pool, prize: int) -> None:
        _refuse_unless_it_takes_codes(pool, prize)
        self.pool = pool
        ranks = [prize] if prize or not pool.prizes else ranks_that_take_codes(pool)
        *better, self.last = ranks
        usable = Code.with_incoming.filter(pool=pool).exclude(state=Code.State.RETIRED)
        have = dict(usable.values_list("prize").annotate(Count("pk")).order_by()) if better else {}
        self.lacking = {n: max(pool.prizes[n - 1]["count"] - have.get(n, 0), 0) for n in better}

    def deal(self, codes: list[str]) -> dict[int, list[str]]:
        dealt = {}
        for rank, lacking in self.lacking.items():
            dealt[rank], codes = codes[:lacking], codes[lacking:]
            self.lacking[rank] -= len(dealt[rank])
        return {rank: own for rank, own in (dealt | {self.last: codes}).items() if own}


def ranks_that_take_codes(pool: Pool) -> list[int]:
    """After the seal, a prize that had no codes cannot get any, since its winners need none."""
    return list(pool.draw.coded if pool.sealed else range(1, len(pool.prizes) + 1))


def store(pool_id: int, dealt: Mapping[int, list[str]], import_id: int | None = None) -> None:
    for rank, codes in dealt.items():
        queries.add_stock(pool_id, codes, import_id)
        if rank:
            Code.with_incoming.filter(pool=pool_id, value__in=codes).update(prize=rank)


def about_prizes(pool: Pool, by_prize: Mapping[int, int]) -> list[str]:
    names = {rank: prize["name"] for rank, prize in enumerate(pool.prizes, 1)}
    return [f"For “{names.get(n, n)}”: {count:,}." for n, count in sorted(by_prize.items())]


def _in_chunks(
    dealer: Dealer,
    codes: Sequence[str],
    allow_shared: bool,
    keep: Callable[[dict[int, list[str]]], None],
    advance: Callable[[int], object],
) -> Added:
    by_prize, elsewhere = Counter[int](), 0
    unique = list(dict.fromkeys(codes))
    for start in range(0, len(unique), CHUNK):
        chunk = unique[start : start + CHUNK]
        fresh, shared = new_codes(dealer.pool, chunk, allow_shared)
        keep(dealt := dealer.deal(fresh))
        by_prize.update({rank: len(own) for rank, own in dealt.items()})
        elsewhere += shared
        advance(len(chunk))
    added, left_out = by_prize.total(), 0 if allow_shared else elsewhere
    del by_prize[0]
    return Added(added, len(codes) - added - left_out, elsewhere, dict(by_prize))


def _refuse_unless_it_takes_codes(pool: Pool, prize: int) -> None:
    pool.refuse_if_called_off()
    if not 0 <= prize <= len(pool.prizes):
        raise Refused(f"{pool.slug} has no named prize with the rank {prize}.")
    if pool.prizes:
        ranks = ranks_that_take_codes(pool)
        if not ranks or prize not in (0, *ranks):
            raise Refused("The entries are sealed, so only a prize that had codes can get more.")
        return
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


def count_change(books: Books, change: int, reason: str) -> None:
    """Records that the stock has grown or shrunk by this many codes."""
    if not change:
        return
    if books.pool.prizes:
        # The draw reads this reason, to resume if it was waiting and to say so in its proof.
        books.record(Event.Kind.CHANGED, f"prize codes {change:+}")
        return
    if not books.pool.uses_codes:
        books.pool.uses_codes = True
        books.pool.save(update_fields=["uses_codes"])
    books.resize(change, reason)


def has_codes(pool: Pool) -> bool:
    return pool.uses_codes or (bool(pool.prizes) and pool.codes.exists())


def spare_codes(books: Books) -> QuerySet[Code]:
    """The stock, without the codes that the open offers and holds will take."""
    stock = books.pool.codes.filter(state=Code.State.STOCK).order_by("pk")
    if books.pool.prizes:
        offers = books.pool.claims.filter(state__in=Claim.TIMED, pick__code__isnull=False)
        return stock.exclude(pk__in=offers.values("pick__code"))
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
        count_change(books, -len(spare), "codes withdrawn")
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
            if books.pool.prizes:
                ranks = ranks_that_take_codes(books.pool)
                retired = [code for code in retired if code.prize in ranks]
            former = Claim.objects.filter(code__in=retired)
            claims = {claim.code_id: claim for claim in former.select_related("holder")}
            for code in retired:
                books.record(Event.Kind.RESTOCKED, claim=claims.get(code.pk), code=code)
            former.update(code=None)
            ids = [code.pk for code in retired]
            Code.objects.filter(pk__in=ids).update(state=Code.State.STOCK, seen_at=None)
            restocked += len(retired)
        count_change(books, restocked, "codes restocked")
    return Restocked(restocked, len(unique) - restocked)
