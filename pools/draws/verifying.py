"""Checking a proof from its own contents, with no database and no network."""

import json
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field, StrictInt, ValidationError

from pools.draws import algorithm, quicknet

# This round falls in the year 9914. Python cannot give the date of a much later one.
LAST_ROUND = 83_000_000_000
# Each chance costs a hash, so a small file must not be able to ask for billions.
MAX_CHANCES = 1000


class Unsound(Exception):
    """The text says what is wrong with the proof."""


class PassedOver(BaseModel):
    ticket: StrictInt
    reason: str = Field(min_length=1)
    untold: bool = False


class Prize(BaseModel):
    # As in the slug, a line break could fake another line of the digest's text.
    name: str = Field(pattern=r"^[^\n]+$")
    count: StrictInt = Field(ge=1)


class Award(BaseModel):
    place: StrictInt
    prize: str
    ticket: StrictInt


class Intervention(BaseModel):
    at: AwareDatetime
    act: str = Field(min_length=1)
    count: StrictInt | None = Field(default=None, ge=1)
    ticket: StrictInt | None = None


class Proof(BaseModel):
    # The digest joins its parts with line breaks, so one in the slug could fake the prizes.
    pool: str = Field(pattern=r"^[a-z0-9_-]+$")
    prizes: StrictInt = Field(ge=0, lt=2**31)
    tickets: list[StrictInt] = Field(fail_fast=True)
    digest: str
    round: StrictInt = Field(ge=1, le=LAST_ROUND)
    signature: str | None
    randomness: str | None
    winners: list[StrictInt] = Field(fail_fast=True)
    passed_over: list[PassedOver] = Field(fail_fast=True)
    # An earlier version's proof lacks the next fields.
    named_prizes: list[Prize] = Field(default=[], max_length=100)
    # Other spellings of a number would let one ticket be listed twice.
    chances: dict[
        Annotated[str, Field(pattern=r"^[1-9][0-9]{0,9}$")],
        Annotated[StrictInt, Field(ge=2, le=MAX_CHANCES)],
    ] = {}
    awards: list[Award] = Field(default=[], fail_fast=True)
    owed: list[StrictInt] = Field(default=[], fail_fast=True)
    unchecked: list[StrictInt] = Field(default=[], fail_fast=True)
    confirm_seconds: StrictInt = Field(default=0, ge=0, lt=2**31)
    interventions: list[Intervention] = Field(default=[], fail_fast=True)
    # These decide nothing.
    drawn_at: AwareDatetime | None = None
    stage: str | None = None
    removed: StrictInt = Field(default=0, ge=0)
    public_key: str | None = None
    sealed_at: AwareDatetime | None = None
    round_at: AwareDatetime | None = None
    called_off_at: AwareDatetime | None = None
    restored_at: list[AwareDatetime] = []

    @cached_property
    def named(self) -> list[algorithm.Prize]:
        return [{"name": prize.name, "count": prize.count} for prize in self.named_prizes]

    @cached_property
    def chances_by_ticket(self) -> dict[int, int]:
        return {int(ticket): count for ticket, count in self.chances.items()}


def read(file: bytes) -> Proof:
    try:
        fields = json.loads(file, object_pairs_hook=_each_once)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Unsound(f"It is not JSON ({where}). Save proof.json itself, unchanged.") from None
    except (ValueError, RecursionError):
        raise Unsound("It is not JSON text. Save proof.json itself, unchanged.") from None
    if not isinstance(fields, dict):
        raise Unsound("It is JSON, but not the proof of a draw.")
    return parse(fields)


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated field, with which a reader could see other winners than are checked."""
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise Unsound(f"It has the field {name[:40]!r} more than once.")
    return dict(pairs)


def parse(fields: Mapping[str, Any]) -> Proof:
    try:
        return Proof.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise Unsound(f"Its field {field} is wrong: {first['msg']}.") from None


def check_seal(proof: Proof) -> None:
    if any(before >= after for before, after in pairwise([0, *proof.tickets])):
        raise Unsound("The tickets are not different positive numbers in ascending order.")
    named, chances = proof.named, proof.chances_by_ticket
    if algorithm.digest_of(proof.pool, proof.prizes, proof.tickets, named, chances) != proof.digest:
        raise Unsound("The digest is not that of this pool and its prizes, tickets and chances.")
    if named and sum(prize["count"] for prize in named) != proof.prizes:
        raise Unsound("The counts of the named prizes do not add up to the number of prizes.")
    due = quicknet.time_of(proof.round)
    if proof.round_at not in (None, due):
        raise Unsound(f"Round {proof.round} falls at {due.isoformat()}, not at round_at.")
    if proof.sealed_at and proof.sealed_at >= due:
        raise Unsound(f"Round {proof.round} was already public when the entries were sealed.")


def check(proof: Proof, key: str = quicknet.PUBLIC_KEY) -> None:
    """`key` is the one that the reader trusts. The proof's own word for it counts for nothing."""
    check_seal(proof)
    if proof.public_key not in (None, key):
        trusted = "drand quicknet's" if key == quicknet.PUBLIC_KEY else "the one given"
        raise Unsound(
            f"It was made under another key than {trusted}. Whoever holds a test beacon's key can "
            "foresee the result. If you trust the proof's public_key, give it with --key."
        )
    if not proof.signature:
        raise Unsound(f"The seal is right, but it has no result: round {proof.round} is not in it.")
    if not quicknet.is_signed(proof.round, proof.signature, key):
        raise Unsound(f"The signature is not the beacon's for round {proof.round}.")
    if algorithm.randomness_of(proof.signature) != proof.randomness:
        raise Unsound("The randomness is not the SHA-256 of the signature.")
    order = algorithm.order_of(
        proof.tickets, proof.randomness, proof.digest, proof.chances_by_ticket
    )
    passed = {each.ticket for each in proof.passed_over}
    if len(passed) < len(proof.passed_over):
        raise Unsound("A ticket is passed over more than once.")
    winners = algorithm.winners_of(order, proof.prizes, passed)
    owed = set(proof.owed)
    if [ticket for ticket in winners if ticket not in owed] != proof.winners:
        raise Unsound("The winners are not those that the draw gives.")
    if [ticket for ticket in winners if ticket in owed] != proof.owed:
        raise Unsound("The tickets that are owed a prize are not those that the draw gives.")
    reached = order.index(winners[-1]) if winners else 0
    if stray := passed.difference(order if len(winners) < proof.prizes else order[:reached]):
        raise Unsound(f"Ticket {min(stray)} is passed over, but the draw never reached it.")
    _check_awards(proof, order)
    _check_remarks(proof, {*winners, *passed})


def _check_awards(proof: Proof, order: list[int]) -> None:
    try:
        awards = algorithm.awards_of(order, proof.named, (p.ticket for p in proof.passed_over))
    except KeyError as error:
        raise Unsound(f"Ticket {error} is passed over before it had a prize to hand on.") from None
    owed = set(proof.owed)
    if [each for each in awards if each["ticket"] not in owed] != list(map(dict, proof.awards)):
        raise Unsound("The places and prizes are not those that the draw gives.")


def _check_remarks(proof: Proof, reached: set[int]) -> None:
    if stray := set(proof.unchecked).difference(proof.winners):
        raise Unsound(f"Ticket {min(stray)} is listed as an unchecked winner, but has not won.")
    if stray := {each.ticket for each in proof.interventions if each.ticket} - reached:
        raise Unsound(f"An intervention names ticket {min(stray)}, which the draw never reached.")
    unconfirmed = any(each.reason == "unconfirmed" for each in proof.passed_over)
    if (unconfirmed or proof.unchecked) and not proof.confirm_seconds:
        raise Unsound("It applies the rule about opening the bot, but states no such rule.")
