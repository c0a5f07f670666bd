from functools import partial
from itertools import count

import pytest

from pools.audit import audit
from pools.claiming import claim_slot
from pools.draws import invitations, running, sealing
from pools.draws.proofs import proof_of
from pools.errors import Refusal
from pools.models import Pool
from tests.draws.rules.rig import foresee, giveaway, holding, use_beacon
from tests.pools.rig import ACTOR, ask, cancel, fresh
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


def test_the_seal_has_exactly_those_who_were_told_that_they_are_in(race, monkeypatch):
    # As on machines whose clocks are behind the one that seals.
    monkeypatch.setattr(Pool, "is_unclosed", lambda pool, now: False)
    pool = giveaway(people=0)

    def enter_until_refused(first):
        inside = []
        for number in count(first):
            result = ask(pool, number)
            if result.refusal:
                assert result.refusal == Refusal.CLOSED
                return inside
            if number % 3 or cancel(pool, number).refusal:
                inside.append(result.claim.ticket)
        return None

    def seal():
        wait_until(lambda: fresh(pool).entries >= 20)
        running.step(sealing.close_now(pool, ACTOR).pk)

    crowd = [partial(enter_until_refused, 10_000 * n) for n in range(1, 6)]
    *told, _, _ = race(*crowd, seal, seal)
    assert proof_of(pool)["tickets"] == sorted(ticket for some in told for ticket in some)
    assert (pool.events.filter(kind="sealed").count(), audit()) == (1, [])


def test_workers_that_all_take_every_step_give_each_prize_once(
    race, settings, telegram, time_machine
):
    pool = giveaway(prizes=5, people=12)
    order = foresee(pool, use_beacon(settings, telegram))
    draw = fresh(pool).draw
    time_machine.move_to(draw.due_at)

    def work():
        while running.step(draw.pk):
            pass

    race(*[work] * 5)
    assert (holding(pool), pool.events.filter(kind="granted").count()) == (order[:5], 5)
    assert (pool.events.filter(kind="drawn").count(), audit()) == (1, [])


def test_no_friend_counts_twice_and_none_after_the_seal(race):
    pool = giveaway(people=2, invites=100)

    def follow_until_refused(inviter):
        """Each friend opens both links, and each link twice, as when an update is redelivered."""
        for number in count(1000):
            if claim_slot(pool, f"tg:{number}", "holder", source=f"by_{inviter}").refusal:
                return

    def seal():
        wait_until(lambda: fresh(pool).entries >= 15)
        running.step(sealing.close_now(pool, ACTOR).pk)

    race(*(partial(follow_until_refused, inviter) for inviter in (1, 2, 1, 2)), seal, seal)
    proof = proof_of(fresh(pool))
    assert sum(each - 1 for each in proof["chances"].values()) == len(proof["tickets"]) - 2
    assert (invitations.standing(pool).count(), audit()) == (len(proof["tickets"]) - 2, [])
