"""Where events join the core."""

from collections.abc import Collection, Iterator

from pools.books import Books
from pools.events import revising
from pools.models import Claim, Pool
from pools.subjects import Subject


class Events(Subject):
    def after_change(self, books: Books, changed: Collection[str], before: Pool) -> None:
        revising.note_changes(books, changed)

    def audit(self, pool: Pool) -> Iterator[str]:
        end = pool.kind.waitlist_end
        offers = pool.claims.filter(state=Claim.State.OFFERED)
        if end and (late := offers.filter(expires_at__gt=end).count()):
            yield f"{late} offers outlast the event's waitlist"
