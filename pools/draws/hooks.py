"""Where giveaways join the core."""

from collections.abc import Iterable, Sequence

from pools.draws import auditing, forfeits, interventions, prizes, restoring
from pools.errors import Refused
from pools.models import Claim, Code, Event, Pool
from pools.subjects import Subject


class Draws(Subject):
    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        if "paused" in changed and not pool.paused and restoring.risk_of_resuming(pool):
            raise Refused(restoring.advice_on_pause(pool))

    def codes_for(self, pool: Pool, winners: Sequence[Claim]) -> Sequence[Code]:
        return prizes.codes_for(pool, winners) if pool.sealed else ()

    def before_ledger(self, pool: Pool, events: Sequence[Event]) -> None:
        if pool.sealed:
            forfeits.note(pool, events)
            interventions.note(pool, events)

    def audit(self, pool: Pool) -> Iterable[str]:
        return auditing.problems(pool)
