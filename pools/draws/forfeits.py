"""A winner who loses the prize is passed over, in the same transaction, whoever caused it."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils import timezone

from pools.draws.interventions import change_of_stock
from pools.draws.models import Draw, Pick
from pools.models import Event, Pool
from pools.models import Reason as LedgerReason

Reason = Pick.Reason
# By the ledger's reason for a release. Any other is an operator's.
REASONS: dict[str, str] = {
    LedgerReason.DECLINED: Reason.DECLINED,
    LedgerReason.CANCELLED: Reason.DECLINED,
    LedgerReason.BANNED: Reason.BANNED,
}


def note(pool: Pool, events: Sequence[Event]) -> None:
    """After a call-off nothing is passed on, and the proof's result stays as it was."""
    if pool.called_off_at:
        return
    if any(change_of_stock(event) > 0 for event in events):
        _take_up_again(Draw.objects.filter(pool=pool, unfilled__gt=0))
    if not (freeing := [event for event in events if event.taken_change < 0]):
        return
    claims = defaultdict(list)
    for event in freeing:
        claims[_reason(event)].append(event.claim)
    for reason, forfeited in claims.items():
        picks = Pick.objects.filter(claim__in=forfeited)
        if reason:
            picks.update(reason=reason)
        else:
            picks.update(won_at=None, code=None)
    _take_up_again(Draw.objects.filter(pool=pool))


def _take_up_again(draws: QuerySet[Draw]) -> None:
    draws.update(stage=Draw.Stage.AWARDING, due_at=timezone.now(), unfilled=0, unfilled_since=None)


def _reason(event: Event) -> str:
    """Empty for an offer that a restore has taken back: the prize is still theirs."""
    if event.kind == Event.Kind.RELEASED:
        return REASONS.get(event.reason, Reason.TAKEN_AWAY)
    return Reason.UNCOLLECTED if event.kind == Event.Kind.EXPIRED else ""
