"""A rehearsal's event from its reminder to its door, and the records of it."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from config.rehearsal.backend import DOORS, Backend, Post
from config.rehearsal.faults import Faults
from config.rehearsal.giveaway import GLANCE_SECONDS
from config.rehearsal.guests import Guests, pass_in
from config.rehearsal.queries import person_of
from config.rehearsal.stage import MEETUP, SEATED, Stage

# Of those who have a pass, one in so many stays at home.
PASSES_A_NO_SHOW = 7
REMINDER = "A reminder"
HALF_ARE_SENT = """
    SELECT 1 FROM bot_mailing WHERE (
        SELECT 2 * count(settled_at) >= count(*) FROM bot_message WHERE kind = 'reminder'
    )
"""
_SEATS = re.compile(r"(?:Seats:|seats has changed to) (\d+)")


class Party(NamedTuple):
    person: int
    state: str
    size: int
    is_in: bool


@dataclass
class MeetupRecords:
    capacity: int
    # What people did, each in their order: the sizes that they asked for, and their answers.
    sizes: dict[int, list[int]]
    answers: dict[tuple[int, str], list[str]]
    # The answers that were no replies, and that nobody was asked to confirm.
    typed: set[tuple[int, str]]
    # What they heard: the seats on their last card with a pass, and how many reminders.
    seats: dict[int, int]
    reminders: Counter[int]
    # The door's statuses for each person who came.
    scans: dict[int, list[int]]
    parties: list[Party]
    stored_answers: dict[tuple[int, str], str]


class Meetup:
    def __init__(self, stage: Stage, guests: Guests, faults: Faults, capacity: int) -> None:
        self._stage, self._guests, self._faults, self._capacity = stage, guests, faults, capacity
        self._scans: dict[int, list[int]] = {}

    def free_some_seats(self) -> None:
        """Wait for the claims that were kept, then have some guests give their seats up."""

        def kept() -> int:
            return len(self._stage.deployment.sql("SELECT 1 FROM bot_keptclaim"))

        self._stage.wait(lambda: not kept(), kept, GLANCE_SECONDS)
        self._guests.drop_out()

    def remind(self) -> None:
        """Make the reminder due now, and wait until all of it is queued."""
        stage, now = self._stage, datetime.now(UTC)
        lead = int((stage.meetup_starts - now).total_seconds())
        # Whoever got their seat in the last tenth of the sign-up is spared it. Now that is nobody.
        stage.run("changeevent", MEETUP, f"--opens={now.isoformat()}", f"--remind={lead}")
        self._wait_for(HALF_ARE_SENT)
        self._faults.strike("kill-worker")
        self._wait_for("SELECT 1 FROM bot_mailing WHERE is_done")

    def keep_the_door(self, backend: Backend) -> None:
        """Those who gave their seats up try their passes too."""
        messages = self._stage.sandbox.messages
        passes = [(each, text) for each in self._guests.sizes if (text := pass_in(messages(each)))]
        del passes[PASSES_A_NO_SHOW - 2 :: PASSES_A_NO_SHOW]
        route = f"pools/{MEETUP}/checkins"
        scans = [Post(route, {"pass": text}) for _, text in passes for _ in range(DOORS)]
        statuses = iter(backend.post_all(scans, lambda: self._faults.strike("kill-server")))
        self._scans = {person: [next(statuses) for _ in range(DOORS)] for person, _ in passes}

    def records(self) -> MeetupRecords:
        sql, guests = self._stage.deployment.sql, self._guests
        seats, reminders = {}, Counter[int]()
        for person in guests.sizes:
            for text in (message["text"] for message in self._stage.sandbox.messages(person)):
                reminders[person] += text.startswith(REMINDER)
                if SEATED in text and (found := _SEATS.search(text)):
                    seats[person] = int(found[1])
        claims = "pools_claim c JOIN pools_holder h ON h.id = c.holder_id"
        parties = sql(
            f"""
            SELECT h.key, c.state, c.party, c.checked_in_at NOTNULL FROM {claims}
            JOIN pools_pool p ON p.id = c.pool_id WHERE p.slug = %s
            """,
            [MEETUP],
        )
        answers = sql(f"""
            SELECT h.key, a.question, a.text FROM {claims} JOIN pools_answer a ON a.claim_id = c.id
        """)
        return MeetupRecords(
            capacity=self._capacity,
            sizes=dict(guests.sizes),
            answers=dict(guests.answers),
            typed=set(guests.typed),
            seats=seats,
            reminders=reminders,
            scans=self._scans,
            parties=[Party(person_of(key), *rest) for key, *rest in parties],
            stored_answers={(person_of(key), question): text for key, question, text in answers},
        )

    def _wait_for(self, query: str) -> None:
        self._stage.wait(lambda: bool(self._stage.deployment.sql(query)), every=GLANCE_SECONDS)
