"""Calling a pool off: it shuts at once, and its claims end step by step."""

from pools.actions import releasing, running
from pools.books import open_books
from pools.models import Claim, Event, LongAction, Pool, Reason

KIND = LongAction.Kind.CALL_OFF
State = Claim.State
# First those whose clocks are running, then those who may be owed money.
ORDER = (*Claim.TIMED, State.GRANTED, State.WAITING, State.APPLIED, State.ENTERED)


def start(pool: Pool, actor: str) -> LongAction:
    """A pool has one call-off. Asking again returns it."""
    with open_books(pool.pk, actor) as books:
        pool = books.pool
        if not pool.called_off_at:
            pool.called_off_at = books.now
            pool.save(update_fields=["called_off_at"])
            books.record(Event.Kind.CALLED_OFF)
        live = pool.claims.filter(state__in=Claim.LIVE)
        earlier = pool.actions.filter(kind=KIND).first()
        return earlier or running.start(KIND, actor, pool=pool, total=live.count())


def _step(action: LongAction) -> bool:
    """No claim of such a pool enters a live state, so a short batch is the last."""
    ids: list[int] = []
    for state in ORDER:
        line = Claim.objects.filter(pool=action.pool_id, state=state).order_by("rank", "pk")
        ids += line.values_list("pk", flat=True)[: releasing.CLAIMS_A_STEP - len(ids)]
    action.done += releasing.end_claims(ids, action.actor, Reason.CALLED_OFF)
    return len(ids) < releasing.CLAIMS_A_STEP


running.PROCEDURES[KIND] = running.Procedure(
    _step, lambda action: f"The pool is called off. Claims ended: {action.done:,}."
)
