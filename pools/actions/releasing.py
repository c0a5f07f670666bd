"""Releasing or refunding many claims."""

from collections.abc import Sequence

from pools.actions import running
from pools.books import open_books
from pools.locks import NAMELESS, lock_holders, lock_pools
from pools.models import Claim, LongAction, Reason

Kind = LongAction.Kind
# A step holds its pools for about a tenth of a second.
CLAIMS_A_STEP = 250


def start(claims: Sequence[Claim], actor: str, kind: str = Kind.RELEASE) -> LongAction:
    """Waiting claims end first, so that no freed slot goes to someone else in the selection."""
    ordered = sorted(claims, key=lambda claim: (claim.state != Claim.State.WAITING, claim.pk))
    pools = {claim.pool_id for claim in claims}
    pool_id = pools.pop() if len(pools) == 1 else None
    ids = [claim.pk for claim in ordered]
    return running.start(kind, actor, ids, CLAIMS_A_STEP, pool_id=pool_id)


def end_claims(ids: Sequence[int], actor: str, reason: str) -> int:
    """End those that are live, in the caller's transaction, and only then serve the waitlists."""
    owners = list(Claim.objects.filter(pk__in=ids).values_list("pk", "pool", "holder__key"))
    lock_holders({key: NAMELESS for _, _, key in owners})
    ended = 0
    for pool in lock_pools({pool_id for _, pool_id, _ in owners}):
        with open_books(pool.pk, actor) as books:
            here = books.numbered([pk for pk, pool_id, _ in owners if pool_id == pool.pk])
            live = [claim for claim in here if claim.is_live and not claim.is_sealed_in]
            books.end_all(live, reason)
            ended += len(live)
    return ended


def _step(action: LongAction) -> bool:
    action.count(ended=end_claims(running.take_batch(action), action.actor, Reason.OPERATOR))
    return not action.left


def _report(action: LongAction) -> str:
    ended = action.tally["ended"]
    already = f" Already ended: {action.total - ended:,}." if ended < action.total else ""
    return f"{action.get_kind_display()}: done for {ended:,} of {action.total:,}.{already}"


running.PROCEDURES[Kind.RELEASE] = running.Procedure(_step, _report)
running.PROCEDURES[Kind.REFUND] = running.Procedure(_step, _report)
