"""Claims that wait for a yes: applications to be decided, and reservations to be confirmed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import cycle

from bot.sandbox import Person
from config.rehearsal.backend import Backend, Post
from config.rehearsal.crowd import Crowd, Part
from config.rehearsal.queries import person_of
from config.rehearsal.stage import CURATED, SHOP, Stage

# What is done to each claim in turn. The calls for one claim race with each other.
TO_APPLICATIONS = (("approve", "approve"), ("approve", "decline"), ("decline",), ("approve",), ())
TO_RESERVATIONS = (("confirm", "confirm"), ("confirm",), ())
FIRST_CUSTOMER = 4_400_000_000


@dataclass
class DecisionRecords:
    capacity: int
    # For each person with a claim, the calls about it that were answered with a success.
    succeeded: dict[int, list[str]] = field(default_factory=dict)
    # Those for whom the backend was given a reservation.
    reserved: set[int] = field(default_factory=set)
    receipts: list[int] = field(default_factory=list)


class Applicants(Crowd):
    first_id = 4_300_000_000

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        return {self._applies: 4, self._is_repeated_under_new_ids: 1, self._cancels_at_once: 1}

    def _applies(self, person: Person) -> Part:
        yield [self._command(person, "claim", CURATED)]

    def _is_repeated_under_new_ids(self, person: Person) -> Part:
        yield [command := self._command(person, "claim", CURATED), self._under_a_new_id(command)]

    def _cancels_at_once(self, person: Person) -> Part:
        yield [self._command(person, "claim", CURATED), self._command(person, "cancel", CURATED)]


class Decisions:
    def __init__(self, stage: Stage, people: int) -> None:
        """More people are approved, and more ask to reserve, than there are slots."""
        self._stage, self._people = stage, people
        self._records = DecisionRecords(capacity=max(people // 3, 1))
        capacity = f"--capacity={self._records.capacity}"
        stage.run("createpool", CURATED, capacity, "--waitlist", "--approve")
        stage.run("createpool", SHOP, capacity)

    def decide(self, backend: Backend) -> None:
        customers = range(FIRST_CUSTOMER, FIRST_CUSTOMER + self._people)
        bodies = [{"holder": f"tg:{each}", "hold_seconds": 86400} for each in customers]
        statuses = backend.post_all([Post(f"pools/{SHOP}/claims", body) for body in bodies])
        answers = zip(customers, statuses, strict=True)
        self._records.reserved = {each for each, status in answers if status == HTTPStatus.CREATED}

        calls = [
            (person, verb, Post(f"claims/{claim_id}/{verb}", {}))
            for state, turns in (("applied", TO_APPLICATIONS), ("held", TO_RESERVATIONS))
            for (claim_id, person), verbs in zip(self._claims(state), cycle(turns))
            for verb in verbs
        ]
        succeeded: dict[int, list[str]] = defaultdict(list)
        statuses = backend.post_all([post for *_, post in calls])
        for (person, verb, _), status in zip(calls, statuses, strict=True):
            succeeded[person] += [verb] if status == HTTPStatus.OK else []
        self._records.succeeded = dict(succeeded)

    def records(self) -> DecisionRecords:
        paid = "SELECT h.key FROM pools_receipt r JOIN pools_holder h ON h.id = r.holder_id"
        self._records.receipts = [person_of(key) for (key,) in self._stage.deployment.sql(paid)]
        return self._records

    def _claims(self, state: str) -> list[tuple[int, int]]:
        rows = self._stage.deployment.sql(
            """
            SELECT c.id, h.key FROM pools_claim c JOIN pools_holder h ON h.id = c.holder_id
            JOIN pools_pool p ON p.id = c.pool_id WHERE c.state = %s AND p.slug IN (%s, %s)
            ORDER BY c.id
            """,
            [state, CURATED, SHOP],
        )
        return [(claim_id, person_of(key)) for claim_id, key in rows]
