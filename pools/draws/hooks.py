"""Where giveaways join the core."""

from collections.abc import Iterable, Sequence

from pools.draws import auditing, forfeits
from pools.models import Event, Pool
from pools.subjects import Subject


class Draws(Subject):
    def before_ledger(self, pool: Pool, events: Sequence[Event]) -> None:
        if pool.sealed:
            forfeits.note(pool, events)

    def audit(self, pool: Pool) -> Iterable[str]:
        return auditing.problems(pool)
