"""Nothing but the drawn order decides who wins, and which code they get."""

import pytest

from pools import deadlines, operating, stock
from pools.draws import results
from pools.draws.models import Pick
from pools.draws.proofs import proof_of
from pools.lifecycle import call_off, change_pool
from tests.draws.rules.rig import foresee, giveaway, holding, passed, seal, stage, work
from tests.pools.rig import ACTOR, ask, fresh

pytestmark = pytest.mark.usefixtures("audited", "clock", "beacon", "members")


def codes(pool):
    return {claim.ticket: claim.code.value for claim in results.winners(pool) if claim.code}


def test_a_win_after_the_seal_is_no_recent_win(clock, beacon):
    order = foresee(pool := giveaway(exclude_winners_days=7), beacon)
    change_pool(pool, ACTOR, paused=True)
    seal(other := giveaway(prizes=6, slug="other"))
    work(clock)
    assert len(holding(other)) == 6
    change_pool(pool, ACTOR, paused=False)
    work(clock)
    assert (holding(pool), passed(pool)) == (order[:2], {})


@pytest.mark.parametrize("after_the_seal", [False, True])
def test_a_recent_prize_counts_as_it_stood_at_the_seal(clock, beacon, after_the_seal):
    seal(earlier := giveaway(prizes=1, people=1, slug="earlier"))
    work(clock)
    pool = giveaway(people=1, exclude_winners_days=7)
    for step in (lambda: call_off(earlier, ACTOR), lambda: seal(pool))[:: 1 - 2 * after_the_seal]:
        clock.shift(1)
        step()
    work(clock)
    assert passed(pool) == ({1: "won_recently"} if after_the_seal else {})


@pytest.mark.both
@pytest.mark.parametrize("offered_before_the_upgrade", [False, True])
def test_codes_go_in_the_drawn_order_whoever_collects_first(
    clock, beacon, offered_before_the_upgrade
):
    order = foresee(pool := giveaway(codes=["1st", "2nd", "3rd"], collect_seconds=600), beacon)
    work(clock)
    if offered_before_the_upgrade:
        Pick.objects.update(code=None)
    assert [ask(pool, n).claim.code.value for n in order[2::-1]] == ["3rd", "2nd", "1st"]


def test_a_reserve_gets_the_code_that_came_free(clock, beacon):
    order = foresee(pool := giveaway(codes=["1st", "2nd", "3rd"], collect_seconds=600), beacon)
    work(clock)
    operating.release(results.winners(pool).first(), ACTOR)
    work(clock, 1)
    for ticket in order[1:4]:
        ask(pool, ticket)
    assert codes(pool) == {order[1]: "2nd", order[2]: "3rd", order[3]: "1st"}


def test_a_slow_check_costs_nobody_their_code(clock, beacon, members):
    order = foresee(pool := giveaway(codes=["1st", "2nd"], required_chat="-1001"), beacon)
    members[order[0]] = None
    work(clock)
    members.clear()
    work(clock)
    assert codes(pool) == {order[0]: "1st", order[1]: "2nd"}


def test_the_last_code_waits_for_the_first_in_the_order(clock, beacon, members):
    order = foresee(pool := giveaway(codes=["A", "B"], required_chat="-1001"), beacon)
    stock.withdraw_unused(pool, ACTOR)
    stock.add_codes(pool, ["C"], ACTOR)
    members[order[0]] = None
    work(clock)
    assert holding(pool) == []
    members.clear()
    work(clock)
    assert (stage(pool), codes(pool)) == ("drawn", {order[0]: "C"})
    assert proof_of(fresh(pool))["owed"] == [order[1]]


def test_an_offer_keeps_a_code_when_the_one_set_aside_is_withdrawn(clock, beacon):
    order = foresee(pool := giveaway(people=2, codes=["A", "B"], collect_seconds=600), beacon)
    work(clock)
    operating.release(results.winners(pool).first(), ACTOR)
    assert stock.withdraw_unused(pool, ACTOR) == 1
    assert ask(pool, order[1]).claim.code == pool.codes.get()


@pytest.mark.both
@pytest.mark.long
def test_thousands_of_offers_lapse_together_and_their_codes_go_on(clock, beacon):
    values = [f"C{n}" for n in range(1200)]
    order = foresee(pool := giveaway(people=2500, codes=values, collect_seconds=600), beacon)
    work(clock)
    clock.shift(601)
    while pool.claims.filter(state="offered").exists():
        deadlines.lapse_overdue()
    work(clock, 1)
    assert holding(pool) == proof_of(fresh(pool))["winners"] == order[1200:2400]
    assert ask(pool, order[2399]).claim.code.value == values[-1]
    call_off(pool, ACTOR)
    assert holding(pool) == []
