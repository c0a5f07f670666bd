"""Many offers and holds whose time runs out together, while the whole deployment is down."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from bot.sandbox import Person, Sandbox
from bot.sandbox.apps import buttons
from bot.sandbox.wire import Json
from config.rehearsal.crowd import Action, Crowd, Part
from config.rehearsal.queries import person_of
from config.rehearsal.stage import HOLDS, OFFERS, TIMED, Stage

# Long enough for Dibs to notice that it was away.
OUTAGE_SECONDS = 6
# No clock may run out before the outage, however slowly the crowd arrives.
CLOCK_SECONDS = 86400
# In each pool, at most this many pay or accept during the outage, and as many again wait in line.
FEW = 50
GLANCE_SECONDS = 0.25
_WITH_A_CLOCK = "pools_claim WHERE state IN ('held', 'offered')"


class Outcome(NamedTuple):
    state: str
    # How many messages told the person that their time had run out.
    told_of_lapse: int


@dataclass
class LapseRecords:
    overdue: int
    seconds: float
    # The state in which each person's claim should end, going by what they did.
    due: dict[int, str]
    found: dict[int, Outcome]


class Hesitators(Crowd):
    """They get a hold or an offer, or wait for one. Only a few then act on it."""

    first_id = 5_000_000_000

    def __init__(self, sandbox: Sandbox, post: Json) -> None:
        super().__init__(sandbox, post, 0, 0)

    def send_claimants(self, pool: str, count: int) -> range:
        """Returns their ids."""
        ids = range(self.first_id + self.size, self.first_id + self.size + count)
        self.size += count

        def claims(person: Person) -> Part:
            yield [self._command(person, "claim", pool)]

        self._line.extend(self._play(claims, person_id) for person_id in ids)
        return ids

    def send_to_act(self, pool: str, ids: range) -> None:
        act = self._pays if pool == HOLDS else self._accepts
        self._line.extend(act(self._sandbox.person(person_id)) for person_id in ids)

    def _pays(self, person: Person) -> Part:
        """Their checkout was approved just before the outage."""
        for invoice in [message for message in person.messages if "invoice" in message][:1]:
            yield [self._note(Action(person.id, "pay", ""), person.charge(invoice, deliver=False))]

    def _accepts(self, person: Person) -> Part:
        """A fault may have swallowed the offer, and then they accept it by claiming again."""
        offers = (
            self._press(person, "claim", OFFERS, button["callback_data"], message)
            for message in person.messages
            for button in buttons(message)
            if button["text"] == "Accept"
        )
        press = next(offers, None)
        yield [press if press is not None else self._command(person, "claim", OFFERS)]


class Lapse:
    def __init__(self, stage: Stage, post: Json, count: int, settle: Callable[[], object]) -> None:
        """`settle` waits until every update and every message so far is dealt with."""
        self.people = Hesitators(stage.sandbox, post)
        self._stage, self._settle = stage, settle
        self._slots = {HOLDS: count - count // 2, OFFERS: count // 2}
        self._due: dict[int, str] = {}
        self._overdue, self._seconds = 0, 0.0

    def run(self) -> None:
        stage, acting = self._stage, self._hand_out()
        for process in (stage.server, *stage.workers):
            process.kill()
        for pool in TIMED:
            self.people.send_to_act(pool, acting[pool])
        self.people.advance()
        stage.pause(OUTAGE_SECONDS / 2)
        # This stands for an outage that lasts until their time is up.
        deadline = datetime.now(UTC)
        as_stored = deadline if stage.deployment.database_url else f"{deadline:%Y-%m-%d %H:%M:%S}"
        stage.deployment.sql(
            "UPDATE pools_claim SET expires_at = %s WHERE state IN ('held', 'offered')", [as_stored]
        )
        stage.pause(OUTAGE_SECONDS / 2)

        self._overdue = self._count(_WITH_A_CLOCK)
        restarted = time.monotonic()
        stage.start_server()
        stage.start_workers()
        lapsing = sum(state == "expired" for state in self._due.values())

        def lapsed() -> int:
            self.people.advance()
            return self._count("pools_claim WHERE state = 'expired'")

        stage.wait(lambda: lapsed() >= lapsing, lapsed, GLANCE_SECONDS)
        self._seconds = time.monotonic() - restarted
        self._arrive()

    def records(self) -> LapseRecords:
        rows = self._stage.deployment.sql(
            """
            SELECT h.key, c.state FROM pools_claim c JOIN pools_holder h ON h.id = c.holder_id
            JOIN pools_pool p ON p.id = c.pool_id WHERE p.slug IN (%s, %s)
            """,
            TIMED,
        )
        states = {person_of(key): state for key, state in rows}
        told = Counter(
            person
            for person in self._due
            for message in self._stage.sandbox.messages(person)
            if "has lapsed" in message.get("text", "")
        )
        found = {each: Outcome(states.get(each, "missing"), told[each]) for each in self._due}
        return LapseRecords(self._overdue, self._seconds, self._due, found)

    def _hand_out(self) -> dict[str, range]:
        """Start every clock, and put a few people in line behind. Returns those who will act."""
        stage, slots = self._stage, self._slots
        paid = ("--price-stars=1", f"--hold-seconds={CLOCK_SECONDS}")
        stage.run("createpool", HOLDS, f"--capacity={slots[HOLDS]}", "--waitlist", *paid)
        # Everybody joins this waitlist, and is made an offer when the event gets its seats.
        terms = (f"--offer-seconds={CLOCK_SECONDS}", f"--starts={stage.meetup_starts.isoformat()}")
        stage.run("createpool", OFFERS, "--capacity=0", "--waitlist", *terms)
        first = {pool: self.people.send_claimants(pool, slots[pool]) for pool in TIMED}
        self._arrive()
        stage.run("changeevent", OFFERS, f"--capacity={slots[OFFERS]}")
        acting = {pool: ids[: min(FEW, len(ids) // 2)] for pool, ids in first.items()}
        for pool, next_state in ((HOLDS, "held"), (OFFERS, "offered")):
            self._due |= dict.fromkeys(first[pool], "expired")
            self._due |= dict.fromkeys(acting[pool], "granted")
            in_line = self.people.send_claimants(pool, len(acting[pool]))
            self._due |= dict.fromkeys(in_line, next_state)
        self._arrive()

        def stopped_clocks() -> int:
            return self._count(f"{_WITH_A_CLOCK} AND expires_at IS NULL")

        stage.wait(lambda: not stopped_clocks(), stopped_clocks, GLANCE_SECONDS)
        return acting

    def _arrive(self) -> None:
        self._stage.wait(self.people.advance, lambda: len(self._stage.sandbox.acknowledged))
        self._settle()

    def _count(self, rows: str) -> int:
        return int(self._stage.deployment.sql(f"SELECT count(*) FROM {rows}")[0][0])
