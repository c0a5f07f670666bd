import threading
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

from pools import books
from pools.audit import audit
from pools.errors import Refused
from pools.lifecycle import change_pool
from pools.models import Pool
from pools.operating import release
from pools.stock import add_codes
from tests.pools.rig import ACTOR, ask, cancel, claims_of, counts, make_pool, standing


def rush(pool, numbers):
    return [partial(ask, pool, number) for number in numbers]


def test_a_crowd_gets_exactly_the_last_slots(race):
    pool = make_pool(5)
    results = race(*rush(pool, range(35)))
    assert Counter(result.refusal for result in results) == {None: 5, "sold_out": 30}
    assert (len(standing(pool)), counts(pool), audit()) == (5, (5, 0), [])


def test_one_new_person_asking_on_every_thread_gets_one_slot(race):
    pool = make_pool(5)
    results = race(*rush(pool, [1] * 7))
    assert sum(result.changed for result in results) == 1
    assert len({result.claim.pk for result in results}) == 1
    assert (counts(pool), audit()) == ((5, 4), [])


def test_a_release_asked_for_many_times_returns_one_slot(race):
    pool = make_pool(3)
    claim, _, _ = claims_of(pool, 1, 2, 3)
    ended = race(*[lambda: release(claim, ACTOR), lambda: cancel(pool, 1).changed] * 4)
    assert (sum(ended), counts(pool), audit()) == (1, (3, 1), [])


def test_resizing_during_a_rush_never_oversells_and_audits_stay_clean(race):
    def resize(capacity):
        with suppress(Refused):
            change_pool(pool, ACTOR, capacity=capacity)
        assert audit() == []

    pool = make_pool(10)
    calls = []
    for step, capacity in enumerate([4, 20, 8, 25, 2, 30, 12, 35]):
        calls += [*rush(pool, range(5 * step, 5 * step + 5)), partial(resize, capacity)]
    winners = sum(result.changed for result in race(*calls) if result)
    capacity, remaining = counts(pool)
    assert winners == len(standing(pool)) == capacity - remaining
    taken = room = 0
    for event in pool.events.order_by("pk"):
        taken, room = taken + event.taken_change, room + event.capacity_change
        assert taken <= room


def test_one_file_imported_on_every_thread_is_added_once(race):
    pool = make_pool(0)
    reports = race(*[partial(add_codes, pool, ["A", "B", "C"], ACTOR)] * 7)
    assert (sum(report.added for report in reports), counts(pool), audit()) == (3, (3, 3), [])


@pytest.fixture
def five_race_for_one(race, monkeypatch):
    """With the pool's lock taken away, five people all read that one slot is left."""
    pool = make_pool(1)
    all_have_read = threading.Barrier(5, timeout=30)

    def read_without_locking(ids):
        pools = list(Pool.objects.filter(pk__in=ids))
        all_have_read.wait()
        return pools

    monkeypatch.setattr(books, "lock_pools", read_without_locking)
    return lambda: sum(result.changed for result in race(*rush(pool, range(5))))


@pytest.mark.postgresql
def test_the_filtered_decrement_alone_keeps_the_cap(five_race_for_one):
    assert (five_race_for_one(), audit()) == (1, [])


@pytest.mark.postgresql
def test_twin_a_decrement_that_trusts_its_read_oversells(five_race_for_one, monkeypatch):
    def take_slot(pool, party):
        return bool(Pool.objects.filter(pk=pool.pk).update(remaining=pool.remaining - 1))

    monkeypatch.setattr(books, "take_slot", take_slot)
    assert five_race_for_one() == 5
    assert "drop: capacity 1 is not remaining 0 + taken 5" in audit()
