import random
import threading
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from pools import books
from pools.audit import audit
from pools.books import open_books
from pools.claiming import collect
from pools.deadlines import lapse_overdue
from pools.errors import Refused
from pools.models import Claim, Pool
from pools.operating import move_to_head, release, set_banned
from pools.stock import add_codes
from tests.pools.rig import ACTOR, ask, cancel, claims_of, holder, make_pool, standing
from tests.support.waiting import someone_waits_for_a_lock, wait_until

pytestmark = pytest.mark.postgresql


def replay(pool):
    """Walks the ledger, failing at a slot that went past the head of the line. Counts the steps."""
    line, steps = [], Counter()
    for event in pool.events.order_by("pk"):
        steps[event.kind] += 1
        if event.taken_change > 0 and line:
            assert line.pop(0) == event.claim_id, f"{event} overtook someone"
            steps["served"] += 1
        elif event.kind == "waiting":
            line.append(event.claim_id)
        elif event.claim_id in line:
            line.remove(event.claim_id)
            if event.kind == "moved_up":
                line.insert(0, event.claim_id)
    return steps


def test_racing_claims_cancels_offers_and_expiries_stay_fair(race):
    pools = [
        make_pool(slug=slug, codes=[f"{slug}{n}" for n in range(4)], waitlist=True, offer_seconds=s)
        for slug, s in [("offers", 600), ("direct", 0)]
    ]
    shown = set()

    def first(pool, state):
        return pool.claims.filter(state=state).select_related("holder").order_by("pk")[:1]

    def accept(pool, number):
        for offer in first(pool, "offered"):
            ask(pool, offer.holder.telegram_id)

    def give_up(pool, number):
        for claim in first(pool, "granted"):
            if cancel(pool, claim.holder.telegram_id).refusal:
                release(claim, ACTOR)

    def expire(pool, number):
        with open_books(pool.pk, "clock"):
            offers = Claim.objects.filter(pk__in=first(pool, "offered").values("pk"))
            offers.update(expires_at=timezone.now())
        lapse_overdue()

    @transaction.atomic
    def look(pool, number):
        claims = list(holder(number).claims.filter(state="granted").select_related("code"))
        collect(claims)
        shown.update((claim.code.value, number) for claim in claims)

    def restock(pool, number):
        add_codes(pool, [f"{pool.slug}+{number}"], ACTOR)

    def favour(pool, number):
        with suppress(Refused):
            for claim in pool.claims.filter(state="waiting", holder__key=f"tg:{number}"):
                move_to_head(claim, ACTOR)

    def ban(pool, number):
        for banned in (True, False):
            set_banned(holder(number), banned, ACTOR)

    def check(pool, number):
        assert audit() == []

    for pool in pools:
        claims_of(pool, *range(12))
    look(pools[0], 0)
    give_up(pools[0], 0)
    restock(pools[0], 0)
    actions = [ask] * 4 + [cancel, accept, give_up, expire, look, restock, favour, ban, check]
    dice = random.Random(4)
    race(*[partial(each, dice.choice(pools), dice.randrange(16)) for each in actions * 14])

    assert audit() == []
    assert len({code for code, _ in shown}) == len(shown) > 1
    steps = replay(pools[0]) + replay(pools[1])
    assert all(steps[kind] for kind in ("served", "offered", "expired", "released", "moved_up"))


def test_a_holder_cancelling_twice_while_a_newcomer_claims_makes_one_offer(race):
    pool = make_pool(waitlist=True, offer_seconds=600)
    claims_of(pool, 1, 2, 3)
    race(partial(cancel, pool, 1), partial(ask, pool, 4), partial(cancel, pool, 1))
    assert standing(pool) == {2: "offered", 3: "waiting", 4: "waiting"}
    assert replay(pool)["offered"] == 1


@pytest.fixture
def join_during_release(race, monkeypatch):
    """A release goes as far as it can after a newcomer has seen the pool full."""
    pool = make_pool(waitlist=True)
    claim = ask(pool, 1).claim
    seen_full, released = threading.Event(), threading.Event()
    new_claim = books.Books.new_claim

    def hesitate(self, *who, **details):
        seen_full.set()
        wait_until(lambda: released.is_set() or someone_waits_for_a_lock())
        return new_claim(self, *who, **details)

    def release_meanwhile():
        assert seen_full.wait(30)
        release(claim, ACTOR)
        released.set()

    def run():
        race(partial(ask, pool, 2), release_meanwhile)
        return standing(pool), audit()

    monkeypatch.setattr(books.Books, "new_claim", hesitate)
    return run


def test_a_release_finds_someone_who_is_just_joining(join_during_release):
    assert join_during_release() == ({2: "granted"}, [])


def test_twin_without_the_lock_the_release_misses_them(join_during_release, monkeypatch):
    monkeypatch.setattr(books, "lock_pools", lambda ids: list(Pool.objects.filter(pk__in=ids)))
    assert join_during_release() == ({2: "waiting"}, ["drop: 1 slots are free while people wait"])
