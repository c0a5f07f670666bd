"""A rehearsal from start to end: the rush, the draw, the event, and the records."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter

from config.rehearsal import memory
from config.rehearsal.backend import Backend
from config.rehearsal.choosers import Choosers
from config.rehearsal.crowd import Crowd
from config.rehearsal.decisions import Applicants, Decisions
from config.rehearsal.entrants import Entrants
from config.rehearsal.faults import Faults
from config.rehearsal.giveaway import Giveaway
from config.rehearsal.guests import Guests
from config.rehearsal.lapse import Lapse
from config.rehearsal.meetup import Meetup
from config.rehearsal.pressers import Pressers
from config.rehearsal.receiver import WebhookRecords
from config.rehearsal.records import (
    LineupSeats,
    Records,
    read_posts,
    read_received,
    read_refusals,
    read_stored,
    read_told,
)
from config.rehearsal.stage import LARGEST_PARTY, Stage

# Each look at the queue opens a connection and counts rows, which the senders should not feel.
SETTLING_GLANCE_SECONDS = 0.25

# One person enters the giveaway for this many in the drop. It has a prize for this many entrants.
PEOPLE_AN_ENTRANT = 4
ENTRANTS_A_PRIZE = 5
PEOPLE_A_GUEST = 8
PEOPLE_A_CHOOSER = 8
PEOPLE_AN_APPLICANT = 16
# One presser in so many presses the giveaway's post, and the others that of the codes.
PRESSERS_AN_ENTRANT = 50
# Shares of the crowd. A restart would hide a leak, so a large run has all its kills early.
KILLS_AMONG_PRESSERS = 0.5
WEIGHED_AT = (0.1, 0.6, 0.8)

# Called with what is going on, how much of it is done, and how much there is.
Show = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Plan:
    people: int
    slots: int
    seed: int
    faults: Collection[str]
    pressers: int = 0
    # How many offers and holds lapse together in an outage.
    lapsing: int = 0
    # The quickest test leaves these out, since it takes many commands to set them up.
    has_lineups_and_approvals: bool = True


class Drop:
    """Making one opens the stage."""

    def __init__(self, stage: Stage, plan: Plan, show: Show = lambda *_: None) -> None:
        self._stage, self._plan, self._show = stage, plan, show
        self._faults = Faults(stage, plan.faults)
        self._memory: list[memory.Sample] = []
        entrants = math.ceil(plan.people / PEOPLE_AN_ENTRANT)
        prizes = min(plan.slots, math.ceil(entrants / ENTRANTS_A_PRIZE))
        guests = math.ceil(plan.people / PEOPLE_A_GUEST)
        seats = max(min(plan.slots, guests), LARGEST_PARTY)
        post, late = stage.open(plan.slots, prizes, seats), "duplicate" in plan.faults
        sandbox, seed, entering = stage.sandbox, plan.seed, plan.pressers // PRESSERS_AN_ENTRANT
        self._crowd = Crowd(sandbox, post, plan.people, seed, late_duplicates=late)
        self._pressers = Pressers(sandbox, post, plan.pressers - entering, seed)
        self._entrants = Entrants(
            sandbox, post, entrants, seed, late_duplicates=late, pressers=entering
        )
        self._guests = Guests(sandbox, post, guests, seed)
        choosers = applicants = 0
        self._lineups: LineupSeats | None = None
        self._decisions: Decisions | None = None
        if plan.has_lineups_and_approvals:
            choosers = math.ceil(plan.people / PEOPLE_A_CHOOSER)
            applicants = math.ceil(plan.people / PEOPLE_AN_APPLICANT)
            # There are too few seats for all, and fewer shared ones than the two tickets have.
            each = max(min(plan.slots, choosers // 2), 2)
            self._lineups = LineupSeats(each, shared=each * 7 // 4)
            stage.open_lineups(*self._lineups)
            self._decisions = Decisions(stage, applicants)
        self._choosers = Choosers(sandbox, post, choosers, seed)
        self._applicants = Applicants(sandbox, post, applicants, seed)
        self._backend = Backend(stage)
        self._lapse = Lapse(stage, post, plan.lapsing, self._wait_for_messages)
        self._giveaway = Giveaway(stage, self._entrants, self._faults, prizes)
        self._meetup = Meetup(stage, self._guests, self._faults, seats)

    def run(self) -> Records:
        plan = self._plan
        kills_until = KILLS_AMONG_PRESSERS if plan.pressers >= memory.TELLING_UPDATES else 1
        steps = self._faults.begin(plan.people, plan.seed, kills_until=kills_until)
        steps += [(int(plan.people * share), self._weigh) for share in WEIGHED_AT]
        for arrivals, step in sorted(steps, key=itemgetter(0)):
            if not self.rush(arrivals):
                break
            step()
        else:
            self.rush()
        self._weigh()
        if plan.lapsing:
            self._show("The outage", 0, 1)
            self._lapse.run()
        return self.finish()

    def rush(self, arrivals: int | None = None) -> bool:
        """Until that many people have arrived or, by default, all are done. False if stuck.

        The pressers first make up what they are behind. The others then come at full speed, so
        that a fault strikes while they race, however many pressers there are for each of them.
        """
        crowd, pressers = self._crowd, self._pressers
        everybody = (
            self._guests,
            self._choosers,
            self._applicants,
            self._entrants,
            crowd,
            pressers,
        )

        def advance(crowds: Sequence[Crowd], people: int | None) -> list[bool]:
            done = sum(each.finished for each in everybody)
            self._show("The crowd", done, max(done, sum(each.size for each in everybody)))
            return [each.advance(people and each.size * people // crowd.size) for each in crowds]

        def arrive() -> bool:
            *others_have, pressers_have = advance(everybody, arrivals)
            return all(others_have) and (pressers_have or arrivals is not None)

        def progress() -> int:
            return len(self._stage.sandbox.acknowledged)

        wait = self._stage.wait
        caught_up = wait(lambda: all(advance([pressers], crowd.arrived)), progress)
        return caught_up and wait(arrive, progress)

    def finish(self) -> Records:
        """Draw, hold the event, let the work settle, and read the records while nothing moves."""
        stage, deployment, sandbox = self._stage, self._stage.deployment, self._stage.sandbox
        self._show("The draw", 0, 1)
        self._giveaway.draw()
        self._meetup.free_some_seats()
        if self._decisions:
            self._decisions.decide(self._backend)
        self._choosers.confirm()
        self.rush()
        self._show("The reminder", 0, 1)
        self._meetup.remind()
        self._settle()
        # A fault may have swallowed a code. With the faults over, asking again must bring it.
        sandbox.clear_faults(keep_standing=True)
        for each in (self._crowd, self._pressers, self._entrants):
            each.ask_again()
        self.rush()
        self._show("The door", 0, 1)
        self._meetup.keep_the_door(self._backend)
        self._giveaway.wait_for_the_post()
        last_message_id = self._settle()
        webhooks = self._wait_for_webhooks()
        dead = [each for each in (stage.server, *stage.workers) if not each.running]
        for worker in stage.workers:
            worker.stop()
        others = [
            self._pressers,
            self._guests,
            self._choosers,
            self._applicants,
            self._lapse.people,
        ]
        return Records(
            slots=self._plan.slots,
            told=read_told(self._crowd, sandbox, self._entrants, others),
            stored=read_stored(deployment),
            received=read_received(sandbox),
            last_message_id=last_message_id,
            dead=[f"{process.command}\n{process.output[-2000:]}" for process in dead],
            faults=self._faults.counts(),
            draw=self._giveaway.records(),
            posts=read_posts(sandbox),
            refusals=read_refusals(sandbox),
            meetup=self._meetup.records(),
            decisions=self._decisions.records() if self._decisions else None,
            lineups=self._lineups,
            lapse=self._lapse.records() if self._plan.lapsing else None,
            memory=self._memory,
            webhooks=webhooks,
        )

    def _wait_for_webhooks(self) -> WebhookRecords | None:
        if not (receiver := self._stage.receiver):
            return None
        self._show("The webhooks", 0, 1)
        events, received = "SELECT id, kind FROM pools_event", receiver.received
        ledger = dict(self._stage.deployment.sql(events))

        def have_come() -> bool:
            return ledger.keys() <= {event_id for event_id, _, _ in received}

        self._stage.wait(have_come, lambda: len(received), SETTLING_GLANCE_SECONDS)
        return WebhookRecords(ledger, Counter(received))

    def _weigh(self) -> None:
        # The pressers' share comes first, or the processes might be weighed before any work.
        self.rush(self._crowd.arrived)
        self._memory.append(memory.sample(self._stage))

    def _settle(self) -> int:
        """Until the messages lead no guest to write again. Returns the id of the last."""
        while True:
            written = len(self._guests.actions)
            last_message_id = self._wait_for_messages()
            if not self.rush() or len(self._guests.actions) == written:
                return last_message_id

    def _wait_for_messages(self) -> int:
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
            self._guests.advance()
            if not sql(untried, [last_message_id]):
                sandbox.clear_faults(keep_standing=True)
            ((total, settled),) = sql(states, [last_message_id])
            self._show("Their messages", settled, total)
            return bool(settled == total)

        self._stage.wait(look, lambda: settled, SETTLING_GLANCE_SECONDS)
        return int(last_message_id)
