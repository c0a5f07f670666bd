"""Ending an event's waitlist. Nobody is served from it once its time has come, swept or not."""

from django.db.models import Exists, OuterRef
from django.utils import timezone

from pools import activity
from pools.books import open_books
from pools.kinds import past_closing
from pools.kit import jobs
from pools.models import Claim, Pool

State = Claim.State
# More at once would hold the pool's lock for too long.
ENDED_AT_ONCE = 500


@jobs.sweep("event waitlists", wakes_for=activity.pools_moved)
def end_waitlists() -> None:
    now = timezone.now()
    left = Claim.objects.filter(pool=OuterRef("pk"), state__in=[State.WAITING, State.OFFERED])
    begun = Pool.objects.filter(Exists(left), starts_at__lte=now, called_off_at=None)
    jobs.for_each("pool", begun.filter(past_closing(now)).values_list("pk", flat=True), _end)


def _end(pool_id: int) -> None:
    # Opening the books lapses the offers.
    with open_books(pool_id, "clock") as books:
        if books.pool.line_has_ended(books.now):
            line = books.claims.filter(state=State.WAITING).order_by("rank", "pk")
            for claim in line[:ENDED_AT_ONCE]:
                books.move(claim, State.EXPIRED, claim.state)
