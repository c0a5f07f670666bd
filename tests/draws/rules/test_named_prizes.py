"""Ranked prizes: who takes which, and what a reserve inherits."""

import random
from collections import Counter
from hashlib import sha256

import pytest
from django.core.exceptions import ValidationError

from pools import operating
from pools.audit import audit
from pools.books import open_books
from pools.claiming import claim_slot
from pools.draws import algorithm, awarding, results, verifying
from pools.draws.proofs import proof_of
from pools.lifecycle import change_pool, copy_pool
from pools.models import Code, Event
from tests.draws.rules.rig import foresee, giveaway, stage, work
from tests.pools.rig import ACTOR, ask, fresh

pytestmark = pytest.mark.usefixtures("audited", "clock", "beacon", "members")
PRIZES = [{"name": "A console", "count": 1}, {"name": "Game key", "count": 2}]


def ranked(people=8, **fields):
    pool = giveaway(prizes=1, people=people, **fields)
    return change_pool(pool, ACTOR, prizes=PRIZES)


def add_codes(pool, rank, *values):
    with open_books(pool.pk, ACTOR) as books:
        Code.objects.bulk_create(Code(pool=pool, value=value, prize=rank) for value in values)
        books.record(Event.Kind.CHANGED, f"prize codes +{len(values)}")


def awards(pool):
    return [(each["prize"], each["ticket"]) for each in proof_of(fresh(pool))["awards"]]


def test_the_first_take_the_prizes_and_a_reserve_inherits_the_one_that_came_free(
    clock, beacon, members
):
    order = foresee(pool := ranked(required_chat="-1001"), beacon)
    members[order[1]] = False
    work(clock)
    assert awards(pool) == [("A console", order[0]), ("Game key", order[3]), ("Game key", order[2])]
    operating.release(pool.claims.get(ticket=order[0]), ACTOR)
    assert awards(pool)[0] == ("A console", order[4]) and audit() == []
    work(clock)
    assert [claim.ticket for claim in results.winners(pool)] == [order[4], order[3], order[2]]
    claim = results.winners(fresh(pool)).first()
    assert results.awards_of([claim]) == {claim.pk: (1, "A console", 1)}


@pytest.mark.parametrize("seed", range(3))
def test_the_proof_repeats_any_history_of_forfeits(clock, beacon, members, monkeypatch, seed):
    dice = random.Random(seed)
    monkeypatch.setattr(awarding, "PLACES_A_STEP", dice.choice([1, 2, 9]))
    foresee(pool := ranked(required_chat="-1001"), beacon)
    members.update(dict.fromkeys(dice.sample(range(1, 9), 2), False))
    work(clock)
    while winners := list(results.winners(pool)):
        for claim in dice.sample(winners, dice.randint(1, len(winners))):
            operating.release(claim, ACTOR)
        kept = {claim.ticket: claim.pick.position for claim in results.winners(pool)}
        assert audit() == []
        work(clock)
        placed = {each["ticket"]: each["place"] for each in proof_of(fresh(pool))["awards"]}
        assert placed == {claim.ticket: claim.pick.position for claim in results.winners(pool)}
        assert kept.items() <= placed.items()


@pytest.mark.both
def test_only_some_prizes_have_codes(clock, beacon):
    add_codes(pool := ranked(collect_seconds=600), 2, "K-1", "K-2")
    order = foresee(pool, beacon)
    work(clock)
    third, second, first = (ask(pool, ticket).claim for ticket in order[2::-1])
    assert (first.code, second.code.value, third.code.value) == (None, "K-1", "K-2")
    pool.claims.filter(pk=second.pk).update(collected_at=second.claimed_at)
    operating.release(second, ACTOR)
    operating.release(first, ACTOR)
    work(clock)
    proof = proof_of(fresh(pool))
    assert (stage(pool), proof["owed"], fresh(pool).capacity) == ("drawn", [order[4]], 3)
    assert awards(pool) == [("A console", order[3]), ("Game key", order[2])] and audit() == []
    add_codes(pool, 2, "K-3")
    work(clock)
    assert ask(pool, order[4]).claim.code.value == "K-3"
    assert [each["act"] for each in proof_of(fresh(pool))["interventions"]] == ["codes_added"]


def test_the_capacity_is_their_sum():
    pool = ranked(people=0)
    assert (pool.capacity, copy_pool(pool, "again", ACTOR).remaining) == (3, 3)
    assert change_pool(pool, ACTOR, prizes=[{"name": " A\ncar ", "count": 5}]).prizes == [
        {"name": "A car", "count": 5}
    ]
    with pytest.raises(ValidationError, match="sum of their counts"):
        change_pool(pool, ACTOR, capacity=9)
    assert fresh(pool).capacity == 5


def test_a_bad_list_is_refused():
    pool = giveaway(people=0)
    names = ({"name": name, "count": 1} for name in ("", "x" * 65, "\0", "\ud800", 7))
    counts = ({"name": "A", "count": count} for count in (0, -1, True, "1", 1.5, 10**10))
    odd = ("A car", {"name": "A"}, {"name": "A", "count": 1, "code": "B"})
    for prizes in (*([each] for each in (*names, *counts, *odd)), "A car", PRIZES * 6):
        with pytest.raises(ValidationError) as error:
            change_pool(pool, ACTOR, prizes=prizes)
        assert list(error.value.message_dict) == ["prizes"]


def test_the_digest_and_the_order_are_as_published(clock, beacon, settings):
    pool = ranked(people=3, invites=2)
    for friend, inviter in ((4, 2), (5, 2), (6, 2), (7, 1)):
        claim_slot(pool, f"tg:{friend}", "holder", source=f"by_{inviter}")
    foresee(pool, beacon)
    work(clock)
    proof = proof_of(fresh(pool))
    lines = ["drop", 3, *range(1, 8), "prize:1:A console", "prize:2:Game key"]
    text = "\n".join(map(str, [*lines, "chances:1:2", "chances:2:3"]))
    assert proof["digest"] == sha256(text.encode()).hexdigest()

    def score(ticket):
        start = f"{proof['randomness']}:{proof['digest']}:{ticket}"
        more = [f"{start}:{k}" for k in range(2, proof["chances"].get(str(ticket), 1) + 1)]
        return min(sha256(each.encode()).hexdigest() for each in [start, *more])

    first, second, third, *rest = sorted(range(1, 8), key=score)
    assert awards(pool) == [("A console", first), ("Game key", second), ("Game key", third)]

    best, *others = proof["awards"]
    swapped = [best | {"ticket": second}, others[0] | {"ticket": first}, others[1]]
    for forgery in (
        {"named_prizes": [PRIZES[0] | {"name": "A pencil"}, PRIZES[1]]},
        {"named_prizes": PRIZES[::-1]},
        {"named_prizes": [], "awards": []},
        {"chances": {"1": 2, "2": 4}},
        {"chances": {"1": 2}},
        {"chances": {"01": 9, "1": 2, "2": 3}},
        {"awards": swapped},
        {"awards": [best | {"prize": "Game key"}, *others]},
        {"awards": [best | {"place": 2}, *others]},
        {"awards": others},
        {"owed": [rest[0]]},
        {"unchecked": [rest[0]]},
        {"interventions": [{"at": proof["sealed_at"], "act": "collected_for", "ticket": rest[0]}]},
    ):
        with pytest.raises(verifying.Unsound):
            verifying.check(verifying.parse(proof | forgery), settings.DIBS_BEACON_KEY)


def test_wins_are_in_proportion_to_chances():
    chances, rounds = {2: 2, 3: 3, 4: 4}, 10_000
    wins = Counter(algorithm.order_of(range(1, 5), str(n), "d", chances)[0] for n in range(rounds))
    # The largest standard deviation is 49.
    assert all(abs(wins[ticket] - rounds * ticket / 10) < 150 for ticket in range(1, 5))
