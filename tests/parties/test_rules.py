"""Who gets how many seats. `tests/pools/test_against_model.py` plays these rules at random."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from pools import operating
from pools.audit import audit
from pools.claiming import Claimant, claim_slots
from pools.errors import Refusal, Refused
from pools.lifecycle import change_pool, copy_pool
from pools.models import Claim, Pool
from pools.stock import add_codes
from tests.parties.rig import ask_for, seats
from tests.pools.rig import ACTOR, cancel, counts, fresh, holder, make_pool, pay


def test_a_party_is_taken_by_one_filtered_update():
    pool = make_pool(5, max_party=4)
    with CaptureQueriesContext(connection) as made:
        ask_for(pool, 1, 3)
    (update,) = [q["sql"] for q in made if q["sql"].startswith('UPDATE "pools_pool"')]
    assert '"remaining" - 3' in update
    assert '"remaining" >= 3' in update


def test_a_party_that_does_not_fit_gets_nothing():
    pool = make_pool(5, max_party=4)
    ask_for(pool, 1, 3)
    refused = ask_for(pool, 2, 3)
    assert (refused.refusal, refused.room) == (Refusal.NO_ROOM, 2)
    assert ask_for(pool, 2, 5).refusal == Refusal.PARTY_SIZE
    assert (counts(pool), pool.claims.count()) == ((5, 2), 1)


def test_a_party_keeps_its_place_while_smaller_ones_pass():
    pool = make_pool(4, max_party=4, waitlist=True)
    for person, party in enumerate([2, 2, 4, 3, 3, 1, 1], 1):
        ask_for(pool, person, party)
    cancel(pool, 1)
    assert [each for each, (state, _) in sorted(seats(pool).items()) if state == "waiting"] == [
        *(3, 4, 5)
    ]
    change_pool(pool, ACTOR, capacity=8)
    assert (seats(pool)[3], seats(pool)[4]) == (("granted", 4), ("waiting", 3))


def test_a_small_party_is_found_behind_many_that_almost_fit():
    pool = make_pool(0, max_party=3, waitlist=True)
    for person, party in enumerate([2, 2, 2, 2, 3, 1], 1):
        ask_for(pool, person, party)
    change_pool(pool, ACTOR, capacity=3)
    assert {each for each, (state, _) in seats(pool).items() if state == "granted"} == {1, 6}


def test_what_a_shrink_frees_is_the_waitlists_even_within_one_batch():
    pool = make_pool(3, max_party=3, waitlist=True)
    ask_for(pool, 1, 3), ask_for(pool, 2, 2)
    with transaction.atomic():
        crowd = [Claimant(holder(n), party=size, resizes=True) for n, size in [(3, 2), (1, 1)]]
        results = claim_slots(fresh(pool), crowd, "holder")
    assert [result.claim.state for result in results] == ["waiting", "granted"]
    assert seats(pool) == {1: ("granted", 1), 2: ("granted", 2), 3: ("waiting", 2)}


def test_a_party_grows_only_into_room_that_nobody_waits_for():
    pool = make_pool(4, max_party=5, waitlist=True)
    ask_for(pool, 1, 1)
    assert ask_for(pool, 1, 2).changed
    assert ask_for(pool, 1, 5).refusal == Refusal.NO_ROOM
    ask_for(pool, 2, 3)
    assert ask_for(pool, 1, 3).refusal == Refusal.OTHERS_WAIT
    assert ask_for(pool, 2, 4).changed, "nobody is behind it"
    ask_for(pool, 3, 3)
    assert ask_for(pool, 2, 5).refusal == Refusal.OTHERS_WAIT
    assert ask_for(pool, 3, 2).claim.state == "granted"


@pytest.mark.parametrize(
    ("change", "grows", "shrinks"),
    [
        (lambda pool: change_pool(pool, ACTOR, paused=True), "paused", None),
        (lambda pool: change_pool(pool, ACTOR, closes_at=timezone.now()), "closed", None),
        (lambda pool: change_pool(pool, ACTOR, max_party=1), "party_size", None),
        (lambda pool: change_pool(pool, ACTOR, price_stars=5), "party_priced", None),
        (lambda pool: operating.set_banned(holder(1), True, ACTOR), "banned", None),
        (lambda pool: pool.claims.update(checked_in_at=timezone.now()), "checked_in", "checked_in"),
    ],
)
def test_growing_is_claiming_and_shrinking_is_cancelling(change, grows, shrinks):
    pool = make_pool(9, max_party=4)
    ask_for(pool, 1, 3)
    change(pool)
    assert (ask_for(pool, 1, 4).refusal, ask_for(pool, 1, 2).refusal) == (grows, shrinks)
    pool.claims.update(checked_in_at=None)


def test_after_the_time_to_cancel_only_an_operator_shrinks_a_party():
    now = timezone.now()
    pool = make_pool(9, max_party=4, starts_at=now + timedelta(hours=1), cancel_until=now)
    claim = ask_for(pool, 1, 3).claim
    assert ask_for(pool, 1, 2).refusal == Refusal.TOO_LATE
    assert operating.resize_party(claim, 2, ACTOR) is None
    assert counts(pool) == (9, 7)


def test_an_old_invoice_does_not_buy_another_party_of_the_same_price(time_machine):
    pool = make_pool(6, max_party=3, price_stars=10)
    hold = ask_for(pool, 1, 3).claim
    time_machine.move_to(hold.expires_at)
    change_pool(pool, ACTOR, price_stars=15)
    assert ask_for(pool, 1, 2).claim.price_stars == hold.price_stars == 30
    assert pay(hold).events.get().reason == "party_changed"
    assert seats(pool) == {1: ("held", 2)}


def test_a_sale_that_a_restore_has_forgotten_gets_all_its_seats():
    pool = make_pool(6, max_party=3, price_stars=10)
    pay(Claim(pk=999, pool=pool, holder=holder(1), price_stars=30, party=3))
    assert seats(pool) == {1: ("granted", 3)}


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"codes": ["A"]}, "A pool with codes"),
        ({"is_draw": True, "closes_at": timezone.now() + timedelta(days=1)}, "A giveaway"),
        ({"price_stars": 40_000}, "A party of 3 would pay 120,000 Stars"),
    ],
)
def test_what_parties_do_not_mix_with(fields, why):
    with pytest.raises(ValidationError, match=why):
        make_pool(max_party=3, **fields)
    with pytest.raises(ValidationError, match=why):
        change_pool(make_pool(**fields), ACTOR, max_party=3)


def test_a_party_in_line_counts_after_the_limit_is_lowered():
    pool = make_pool(0, max_party=3, waitlist=True)
    ask_for(pool, 1, 3)
    change_pool(pool, ACTOR, max_party=1)
    with pytest.raises(Refused, match="takes parties"):
        add_codes(pool, ["A", "B", "C"], ACTOR)
    with pytest.raises(ValidationError, match="A party of 3"):
        change_pool(pool, ACTOR, price_stars=40_000)


def test_a_copy_takes_parties_too():
    assert copy_pool(make_pool(max_party=3), "next", ACTOR).max_party == 3


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda: Claim.objects.filter(party=2).update(party=1), "is not remaining 1 + taken 1"),
        (lambda: Claim.objects.filter(party=3).update(party=2), "1 parties are not of the size"),
        (lambda: Claim.objects.filter(party=3).update(party=1), "1 slots are free while people"),
        (lambda: Pool.objects.update(uses_codes=True), "parties are mixed with codes"),
    ],
)
def test_the_audit_finds(damage, problem):
    pool = make_pool(3, max_party=3, waitlist=True)
    ask_for(pool, 1, 2), ask_for(pool, 2, 3)
    assert audit() == []
    with transaction.atomic():
        damage()
        assert problem in "\n".join(audit())
        transaction.set_rollback(True)
