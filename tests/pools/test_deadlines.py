from datetime import timedelta

import pytest
from django.utils import timezone

from pools.deadlines import lapse_overdue, start_clocks, stop_clocks, stopped_clocks
from pools.lifecycle import change_pool
from tests.pools.rig import ACTOR, ask, cancel, claims_of, counts, fresh, make_pool, standing

pytestmark = pytest.mark.usefixtures("audited")


def test_an_offer_moves_on_and_the_next_has_the_full_time_however_late_the_sweep(clock):
    pool = make_pool(waitlist=True, offer_seconds=60)
    _, first, second = claims_of(pool, 1, 2, 3)
    cancel(pool, 1)
    clock.shift(59)
    lapse_overdue()
    assert standing(pool) == {2: "offered", 3: "waiting"}
    clock.shift(1000)
    lapse_overdue()
    lapse_overdue()
    assert (fresh(first).state, standing(pool)) == ("expired", {3: "offered"})
    assert fresh(second).expires_at == timezone.now() + timedelta(seconds=60)


def test_a_lapsed_hold_frees_its_slot_to_the_waitlist_first(clock):
    pool = make_pool(2, waitlist=True, price_stars=5, hold_seconds=60)
    claims_of(pool, 1, 2, 3)
    clock.shift(60)
    lapse_overdue()
    assert (standing(pool), counts(pool)) == ({3: "held"}, (2, 1))


def test_a_late_sweep_leaves_an_accepted_offer_alone(clock):
    pool = make_pool(waitlist=True, offer_seconds=60)
    claims_of(pool, 1, 2)
    cancel(pool, 1)
    ask(pool, 2)
    clock.shift(61)
    lapse_overdue()
    assert standing(pool) == {2: "granted"}


def test_a_stopped_clock_never_lapses_and_starts_once_with_the_full_time(clock):
    hold = ask(make_pool(price_stars=5, hold_seconds=60), 1).claim
    stop_clocks([hold])
    clock.shift(1000)
    lapse_overdue()
    start_clocks(stopped_clocks())
    deadline = timezone.now() + timedelta(seconds=60)
    clock.shift(30)
    start_clocks(stopped_clocks())
    assert (fresh(hold).state, fresh(hold).expires_at) == ("held", deadline)


def test_an_offer_gets_a_deadline_even_if_offers_were_switched_off_meanwhile():
    pool = make_pool(waitlist=True, offer_seconds=60)
    _, offer = claims_of(pool, 1, 2)
    cancel(pool, 1)
    stop_clocks([offer])
    change_pool(pool, ACTOR, offer_seconds=0)
    start_clocks(stopped_clocks())
    assert fresh(offer).expires_at > timezone.now()
