import random
from collections import Counter
from functools import partial

import pytest
from django.db import IntegrityError
from django.db.models import F
from django.utils import timezone

from pools import books
from pools.audit import audit
from pools.books import open_books
from pools.deadlines import lapse_overdue
from pools.models import Claim, Pool
from pools.operating import resize_party
from tests.parties.rig import ask_for, seats
from tests.pools.rig import ACTOR, ask, cancel, counts, make_pool
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql

CAPACITY = 7


def replay(pool):
    """Walks the ledger, which has every moment that the audit's snapshots can miss.

    Fails at a seat too many, at a seat given past a party that it would have fitted, and at a
    growth while anybody waits. Counts the steps.
    """
    free, line, steps = 0, {}, Counter()
    for event in pool.events.order_by("pk"):
        steps[event.reason if event.kind == "party_changed" else event.kind] += 1
        if event.taken_change > 0:
            ahead = [*line][: [*line, event.claim_id].index(event.claim_id)]
            assert all(line[each] > free for each in ahead), f"{event} passed a party that fits"
            assert not (event.kind == "party_changed" and line), f"{event} grew past the line"
            steps["passed"] += bool(ahead)
        free += event.capacity_change - event.taken_change
        assert free >= 0, f"{event} oversold"
        if event.kind == "waiting" or (event.kind == "party_changed" and event.claim_id in line):
            line[event.claim_id] = event.party
        else:
            line.pop(event.claim_id, None)
    assert all(party > free for party in line.values()), "seats are free that a party fits"
    return steps


def test_racing_parties_shrinks_cancels_and_offers(race):
    pools = [
        make_pool(CAPACITY, slug, max_party=4, waitlist=True, offer_seconds=seconds)
        for slug, seconds in [("offers", 600), ("direct", 0)]
    ]

    def first(pool, *states, **more):
        found = pool.claims.filter(state__in=states, **more).select_related("holder")
        return found.order_by("pk")[:1]

    def shrink(pool, number, party):
        for claim in first(pool, "granted", "offered", party__gt=1):
            ask_for(pool, claim.holder.telegram_id, claim.party - 1)

    def resize(pool, number, party):
        for claim in first(pool, "granted", "waiting"):
            resize_party(claim, party, ACTOR)

    def accept(pool, number, party):
        for offer in first(pool, "offered"):
            ask(pool, offer.holder.telegram_id)

    def give_up(pool, number, party):
        for claim in first(pool, "granted"):
            cancel(pool, claim.holder.telegram_id)

    def leave(pool, number, party):
        cancel(pool, number)

    def expire(pool, number, party):
        with open_books(pool.pk, "clock"):
            offers = Claim.objects.filter(pk__in=first(pool, "offered").values("pk"))
            offers.update(expires_at=timezone.now())
        lapse_overdue()

    def check(pool, number, party):
        assert audit() == []

    for pool in pools:
        for number, party in enumerate([3, 4, 4, 3, 2, 1, 4, 2]):
            ask_for(pool, number, party)
    actions = [ask_for] * 4 + [shrink, resize, accept, give_up, leave, expire]
    dice = random.Random(16)
    calls = [*actions * 20, *[check] * 6]
    dice.shuffle(calls)
    race(*[partial(f, dice.choice(pools), dice.randrange(12), dice.randint(1, 4)) for f in calls])

    assert audit() == []
    steps = replay(pools[0]) + replay(pools[1])
    assert all(steps[each] for each in ("passed", "shrank", "offered", "released", "granted"))


def test_parties_that_race_for_the_last_seats_get_all_or_none(race):
    pool = make_pool(10, max_party=3)
    results = race(*[partial(ask_for, pool, number, 3) for number in range(21)])
    assert Counter(result.refusal for result in results) == {None: 3, "no_room": 18}
    assert (counts(pool), audit()) == ((10, 1), [])


def test_parties_that_race_to_grow_share_what_is_left(race):
    pool = make_pool(10, max_party=3)
    for number in range(7):
        ask_for(pool, number, 1)
    race(*[partial(ask_for, pool, number, 3) for number in range(7)])
    assert sorted(party for _, party in seats(pool).values()) == [1] * 6 + [3]
    assert audit() == []


@pytest.fixture
def both_see_room(race, monkeypatch):
    """With no lock on the pool, two parties of three have each read that four seats are free."""
    pool, arrived = make_pool(4, max_party=3), []
    monkeypatch.setattr(books, "lock_pools", lambda ids: list(Pool.objects.filter(pk__in=ids)))
    new_claim = books.Books.new_claim

    def meet(self, *who, **details):
        arrived.append(who)
        wait_until(lambda: len(arrived) == 2)
        return new_claim(self, *who, **details)

    def run():
        race(partial(ask_for, pool, 1, 3), partial(ask_for, pool, 2, 3))
        return list(seats(pool).values()), audit()

    monkeypatch.setattr(books.Books, "new_claim", meet)
    return run


def test_the_filter_alone_keeps_a_party_whole(both_see_room):
    assert both_see_room() == ([("granted", 3)], [])


def test_twin_that_only_asks_whether_any_seat_is_left(both_see_room, monkeypatch):
    def take_slot(pool, party):
        any_left = Pool.objects.filter(pk=pool.pk, remaining__gt=0)
        return any_left.update(remaining=F("remaining") - party)

    monkeypatch.setattr(books, "take_slot", take_slot)
    with pytest.raises(IntegrityError, match="remaining"):
        both_see_room()
