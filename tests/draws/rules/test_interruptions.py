from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from pools import ledger
from pools.draws import awarding, lists, quicknet, results, running, sealing
from pools.draws.proofs import proof_of
from pools.kit.jobs import PartlyFailed
from tests.draws.rules.rig import foresee, giveaway, holding, passed, stage, work
from tests.pools.rig import ACTOR

pytestmark = pytest.mark.usefixtures("audited", "clock", "beacon", "members")


class Killed(BaseException):
    pass


def die_before_write(number):
    writes = count(1)

    def execute(run, sql, *rest):
        if sql.startswith(("INSERT", "UPDATE")) and next(writes) == number:
            raise Killed
        return run(sql, *rest)

    return connection.execute_wrapper(execute)


@pytest.mark.django_db(transaction=True)
def test_dying_before_any_write_changes_no_winner(clock, beacon, members, monkeypatch):
    """Each giveaway dies one write later than the last, until one gets through."""
    monkeypatch.setattr(awarding, "LOSERS_A_STEP", 2)
    members[1] = False
    stages = set()
    for number in count(1):
        pool = giveaway(people=4, slug=f"g{number}", required_chat="-1001", codes=["A", "B"])
        try:
            with die_before_write(number):
                work(clock, 3600)
                work(clock)
        except Killed:
            stages.add(stage(pool))
        else:
            break
        published = results.draw_of(pool)
        work(clock)
        work(clock)
        order = foresee(pool, beacon)
        assert holding(pool) == [ticket for ticket in order if ticket != 1][:2]
        assert passed(pool) == ({1: "left_chat"} if 1 in order[:2] else {})
        assert (
            pool.events.filter(kind="granted").count()
            == pool.claims.filter(state="lost").count()
            == 2
        )
        if published and published.digest:
            assert results.draw_of(pool).seal == published.seal
    assert stages == {"closed", "sealing", "sealed", "awarding", "drawn"}


def seconds_to_round(pool):
    return (quicknet.time_of(proof_of(pool)["round"]) - timezone.now()).total_seconds()


def test_the_round_is_chosen_after_the_slow_part(clock, monkeypatch):
    store = lists.store
    monkeypatch.setattr(lists, "store", lambda *list_: (store(*list_), clock.shift(3600)))
    running.step(sealing.close_now(pool := giveaway(), ACTOR).pk)
    assert seconds_to_round(pool) >= 60


def test_a_seal_that_is_held_up_before_its_commit_is_never_published(clock):
    def stall(**kwargs):
        clock.shift(45)

    sealing.close_now(pool := giveaway(), ACTOR)
    ledger.recorded.connect(stall)
    with pytest.raises(PartlyFailed, match="held up"):
        work(clock)
    ledger.recorded.disconnect(stall)
    assert (stage(pool), results.draw_of(pool).round) == ("sealing", None)
    work(clock)
    assert seconds_to_round(pool) >= 60


def test_a_worker_that_wakes_up_late_changes_nothing(clock, beacon):
    stale = sealing.close_now(pool := giveaway(), ACTOR)
    order = foresee(pool, beacon)
    sealed = results.draw_of(pool)
    work(clock)
    proof = proof_of(pool)
    sealing.seal(stale)
    awarding.rank(sealed, beacon.signature(sealed.round))
    awarding.award_some(sealed)
    assert (proof_of(pool), holding(pool)) == (proof, order[:2])
