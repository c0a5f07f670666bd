"""A rehearsal from start to end: the rush, the draw, the calm after them, and the records."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from config.rehearsal.crowd import Crowd
from config.rehearsal.entrants import Entrants
from config.rehearsal.faults import Faults
from config.rehearsal.giveaway import Giveaway
from config.rehearsal.records import (
    Records,
    read_posts,
    read_received,
    read_refusals,
    read_stored,
    read_told,
)
from config.rehearsal.stage import Stage

# Each look at the queue opens a connection and counts rows, which the senders should not feel.
SETTLING_GLANCE_SECONDS = 0.25

# One person enters the giveaway for this many in the drop. It has a prize for this many entrants.
PEOPLE_AN_ENTRANT = 4
ENTRANTS_A_PRIZE = 5

# Called with what is going on, how much of it is done, and how much there is.
Show = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Plan:
    people: int
    slots: int
    seed: int
    faults: Collection[str]


class Drop:
    """Making one opens the stage."""

    def __init__(self, stage: Stage, plan: Plan, show: Show = lambda *_: None) -> None:
        self._stage, self._plan, self._show = stage, plan, show
        self._faults = Faults(stage, plan.faults)
        entrants = math.ceil(plan.people / PEOPLE_AN_ENTRANT)
        prizes = min(plan.slots, math.ceil(entrants / ENTRANTS_A_PRIZE))
        post, late = stage.open(plan.slots, prizes), "duplicate" in plan.faults
        self._crowd = Crowd(stage.sandbox, post, plan.people, plan.seed, late_duplicates=late)
        self._entrants = Entrants(stage.sandbox, post, entrants, plan.seed, late_duplicates=late)
        self._giveaway = Giveaway(stage, self._entrants, self._faults, prizes)

    def run(self) -> Records:
        for arrivals, strike in self._faults.begin(self._plan.people, self._plan.seed):
            if not self.rush(arrivals):
                break
            strike()
        else:
            self.rush()
        return self.finish()

    def rush(self, arrivals: int | None = None) -> bool:
        """Until that many people have arrived or, by default, all are done. False if stuck."""

        def advance() -> bool:
            self._show("The crowd", self._crowd.finished, self._crowd.size)
            entered = self._entrants.advance(arrivals and arrivals // PEOPLE_AN_ENTRANT)
            return self._crowd.advance(arrivals) and entered

        return self._stage.wait(advance, lambda: len(self._stage.sandbox.acknowledged))

    def finish(self) -> Records:
        """Draw, let the work settle, stop the workers so that the records stand still, and read."""
        stage, deployment, sandbox = self._stage, self._stage.deployment, self._stage.sandbox
        self._show("The draw", 0, 1)
        self._giveaway.draw()
        self._settle()
        # A fault may have swallowed a code. With the faults over, asking again must bring it.
        sandbox.clear_faults()
        self._crowd.ask_again()
        self._entrants.ask_again()
        self.rush()
        self._giveaway.wait_for_the_post()
        last_message_id = self._settle()
        dead = [each for each in (stage.server, *stage.workers) if not each.running]
        for worker in stage.workers:
            worker.stop()
        return Records(
            slots=self._plan.slots,
            told=read_told(self._crowd, sandbox, self._entrants),
            stored=read_stored(deployment),
            received=read_received(sandbox),
            last_message_id=last_message_id,
            dead=[f"{process.command}\n{process.output[-2000:]}" for process in dead],
            faults=self._faults.counts(),
            draw=self._giveaway.records(),
            posts=read_posts(sandbox),
            refusals=read_refusals(sandbox),
        )

    def _settle(self) -> int:
        """Wait for the messages queued so far, and return the id of the last.

        Sends go on meeting their faults while these have not all been tried.
        """
        sandbox, sql, settled = self._stage.sandbox, self._stage.deployment.sql, 0
        self._stage.wait(lambda: not sandbox.pending_updates, lambda: sandbox.pending_updates)
        ((last_message_id,),) = sql("SELECT max(id) FROM bot_message")
        states = "SELECT count(*), count(settled_at) FROM bot_message WHERE id <= %s"
        untried = """
            SELECT 1 FROM bot_message
            WHERE id <= %s AND attempt_number = 0 AND settled_at IS NULL LIMIT 1
        """

        def look() -> bool:
            nonlocal settled
            if not sql(untried, [last_message_id]):
                sandbox.clear_faults()
            ((total, settled),) = sql(states, [last_message_id])
            self._show("Their messages", settled, total)
            return bool(settled == total)

        self._stage.wait(look, lambda: settled, SETTLING_GLANCE_SECONDS)
        return int(last_message_id)
