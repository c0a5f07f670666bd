"""Long actions that have not reached their end."""

from collections.abc import Iterator
from datetime import timedelta

from pools.concerns import Concern, Rank, Survey, finder
from pools.kit.counts import counted
from pools.models import LongAction, Payment

# A worker takes a step of each action every second or two.
STALLED_AFTER = timedelta(seconds=15)


@finder(Rank.SOME_POOLS)
def _long_actions(survey: Survey) -> Iterator[Concern]:
    for action in LongAction.objects.running().select_related("pool").order_by("pk"):
        if not action.error and survey.now - action.stepped_at < STALLED_AFTER:
            continue
        what = f"The {action.get_kind_display().lower()}"
        what += f" of {action.pool.slug}" if action.pool else ""
        how = "is failing" if action.error else "was interrupted"
        cure = (
            f"Mend the cause, and it goes on by itself. The error: {action.error}"
            if action.error
            else "It goes on by itself once a worker runs: start `dibs work`."
        )
        yield Concern(
            f"action_unfinished:{action.pk}",
            f"{what} {how}{_money_kept(action)}",
            f"{action.done:,} of {action.total:,} done. {cure}",
            LongAction,
            {"id__in": str(action.pk)},
        )


def _money_kept(action: LongAction) -> str:
    if action.kind != LongAction.Kind.CALL_OFF:
        return ""
    kept = Payment.objects.filter(pool=action.pool_id, state=Payment.State.KEPT).count()
    return f", with {counted(kept, 'payment')} still kept" if kept else ""
