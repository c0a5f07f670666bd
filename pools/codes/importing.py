"""Importing codes, all or none.

Each step stores some codes under the import's id, which hides them from `Code.objects` for as long
as the import runs. The last step raises the capacity and ends the import, so they come into stock
together, and no transaction has to touch them all.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from pools import queries, stock
from pools.actions import running
from pools.errors import Refused
from pools.locks import lock_pools
from pools.models import Code, LongAction, Pool

KIND = LongAction.Kind.IMPORT
CODES_A_STEP = 5000
# The tally counts the codes of each named prize under this and its rank.
RANK = "rank "


def start(
    pool: Pool, codes: Sequence[str], actor: str, *, allow_shared: bool = False, prize: int = 0
) -> LongAction:
    unique = list(dict.fromkeys(codes))
    stock.Dealer(pool, prize)  # It refuses before anything is stored.
    with transaction.atomic():
        action = running.start(
            KIND,
            actor,
            unique,
            CODES_A_STEP,
            pool=pool,
            tally={"allow_shared": int(allow_shared), "prize": prize},
        )
        # The pool is locked only now, because storing a million codes takes a moment.
        lock_pools([pool.pk])
        if under_way(pool).exclude(pk=action.pk).exists():
            raise Refused(f"An import into {pool.slug} is under way. Wait for its end.")
    return action


def under_way(pool: Pool) -> QuerySet[LongAction]:
    return pool.actions.running().filter(kind=KIND)


def result(action: LongAction) -> stock.Added:
    if action.refusal:
        raise Refused(action.refusal)
    added = action.tally["added"]
    duplicates = action.total - added - _left_out(action)
    return stock.Added(added, duplicates, action.tally["in_other_pools"], _by_prize(action))


def _by_prize(action: LongAction) -> dict[int, int]:
    counts = action.tally.items()
    return {int(name.removeprefix(RANK)): n for name, n in counts if name.startswith(RANK)}


def _left_out(action: LongAction) -> int:
    return 0 if action.tally.get("allow_shared") else int(action.tally["in_other_pools"])


def _report(action: LongAction) -> str:
    assert action.pool
    parts = [f"Codes added: {action.tally['added']:,}."]
    parts += stock.about_prizes(action.pool, _by_prize(action))
    if left_out := _left_out(action):
        parts.append(f"Left out, because another pool has them: {left_out:,}.")
    return " ".join(parts)


def _step(action: LongAction) -> bool:
    assert action.pool_id
    codes = running.take_batch(action)
    with stock.open_for_import(action.pool_id, action.actor) as books:
        # Each step checks the pool again, because it may have been changed since the last.
        dealer = stock.Dealer(books.pool, action.tally.get("prize", 0))
        if any(rank > len(books.pool.prizes) for rank in _by_prize(action)):
            raise Refused("The prizes were changed while their codes were being imported.")
        allow_shared = bool(action.tally.get("allow_shared"))
        fresh, elsewhere = stock.new_codes(books.pool, codes, allow_shared)
        stock.store(action.pool_id, dealt := dealer.deal(fresh), import_id=action.pk)
        action.count(**{f"{RANK}{rank}": len(own) for rank, own in dealt.items() if rank})
        action.count(added=len(fresh), in_other_pools=elsewhere)
        if not action.left:
            # The import ends before the books close, because the waitlist needs its codes.
            LongAction.objects.filter(pk=action.pk).update(state=LongAction.State.DONE)
            stock.count_change(books, action.tally["added"], "codes added")
    return not action.left


def _undo(action: LongAction) -> bool:
    stored = Code.with_incoming.filter(
        pool=action.pool_id, state=Code.State.STOCK, import_id=action.pk
    )
    ids = list(stored.order_by("-pk").values_list("pk", flat=True)[:CODES_A_STEP])
    queries.delete_codes(ids)
    action.tally, action.done = {}, 0
    return len(ids) < CODES_A_STEP


running.PROCEDURES[KIND] = running.Procedure(_step, _report, _undo)
