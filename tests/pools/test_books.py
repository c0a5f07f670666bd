import pytest
from django.db import IntegrityError, transaction

from pools import ledger
from pools.books import open_books, take_slot
from pools.claiming import Claimant, claim_slots
from pools.kit.sql import CHUNK
from pools.lifecycle import change_pool
from pools.models import Claim, Code, Payment, Pool
from pools.stock import add_codes
from tests.pools.rig import (
    ACTOR,
    ask,
    cancel,
    claims_of,
    counts,
    fresh,
    holder,
    make_pool,
    pay,
    standing,
)

pytestmark = pytest.mark.usefixtures("audited")


def test_the_row_count_decides_whatever_was_read():
    pool = make_pool(1)
    with transaction.atomic():
        assert [take_slot(pool), take_slot(pool)] == [True, False]
        transaction.set_rollback(True)


def test_the_row_count_decides_for_slots_that_are_taken_ahead():
    pool = make_pool(2)
    with open_books(pool.pk, ACTOR) as books:
        books.pool.remaining = 5
        books.take_ahead(4)
        won = [books.move(books.new_claim(holder(n)), Claim.State.GRANTED) for n in range(1, 5)]
    assert (won, counts(pool)) == ([True, True, False, False], (2, 0))


@pytest.mark.both
@pytest.mark.parametrize(("parties", "left"), [([], 9), ([1], 8), ([1, 3, 1], 4), ([1] * 6, 3)])
def test_slots_taken_ahead_go_back_unless_a_claim_comes(parties, left):
    pool = make_pool(9, max_party=3)
    with open_books(pool.pk, ACTOR) as books:
        books.take_ahead(4)
        for number, party in enumerate(parties, 1):
            assert books.move(books.new_claim(holder(number), party), Claim.State.GRANTED)
    assert counts(pool) == (9, left)


def test_a_crowd_takes_nothing_from_a_pool_that_was_paused_before_its_lock():
    as_read = make_pool(5)
    change_pool(fresh(as_read), ACTOR, paused=True)
    results = claim_slots(as_read, [Claimant(holder(n)) for n in (1, 2, 3)], ACTOR)
    assert ([each.refusal for each in results], counts(as_read)) == (["paused"] * 3, (5, 5))


def test_freed_and_added_slots_go_to_the_waitlist_in_order():
    pool = make_pool(1, waitlist=True)
    claims_of(pool, 1, 5, 4, 3, 2)
    cancel(pool, 1)
    change_pool(pool, ACTOR, capacity=3)
    assert standing(pool) == {5: "granted", 4: "granted", 3: "granted", 2: "waiting"}


def test_a_paused_pool_serves_its_waitlist_when_it_resumes():
    pool = make_pool(1, waitlist=True)
    claims_of(pool, 1, 2)
    change_pool(pool, ACTOR, paused=True)
    cancel(pool, 1)
    assert (standing(pool), counts(pool)) == ({2: "waiting"}, (1, 1))
    change_pool(pool, ACTOR, paused=False)
    assert standing(pool) == {2: "granted"}


def test_people_in_line_are_still_served_after_the_waitlist_is_switched_off():
    pool = make_pool(1, waitlist=True)
    claims_of(pool, 1, 2)
    change_pool(pool, ACTOR, waitlist=False)
    assert ask(pool, 3).refusal == "sold_out"
    cancel(pool, 1)
    assert standing(pool) == {2: "granted"}


@pytest.mark.once
def test_more_winners_than_one_statement_holds_each_get_their_own_code():
    pool = make_pool(0, uses_codes=True, waitlist=True)
    codes = [f"K{number}" for number in range(CHUNK + 1)]
    with open_books(pool.pk, ACTOR) as books:
        for number in range(len(codes)):
            books.move(books.new_claim(holder(number)), "waiting")
    add_codes(pool, codes, ACTOR)
    assert list(pool.claims.order_by("pk").values_list("code__value", flat=True)) == codes


def test_the_ledger_says_who_did_what_and_why():
    pool = make_pool(1, waitlist=True)
    claims_of(pool, 1, 2)
    cancel(pool, 1)
    columns = ("kind", "reason", "actor", "holder__key", "capacity_change", "taken_change")
    assert list(pool.events.order_by("pk").values_list(*columns)) == [
        ("created", "", ACTOR, None, 1, 0),
        ("granted", "", "holder", "tg:1", 0, 1),
        ("waiting", "", "holder", "tg:2", 0, 0),
        ("released", "cancelled", "holder", "tg:1", 0, -1),
        ("granted", "waitlist", "holder", "tg:2", 0, 1),
    ]


def test_a_receiver_that_fails_undoes_the_change():
    def fail(events, **kwargs):
        raise RuntimeError(events[0].kind)

    pool = make_pool(1)
    ledger.recorded.connect(fail)
    try:
        with pytest.raises(RuntimeError, match="granted"):
            ask(pool, 1)
    finally:
        ledger.recorded.disconnect(fail)
    assert (standing(pool), counts(pool)) == ({}, (1, 1))


FORBIDDEN = {
    "remaining below zero": lambda won: Pool.objects.update(remaining=-1),
    "remaining above capacity": lambda won: Pool.objects.update(remaining=3),
    "second live claim": lambda won: won.pool.claims.create(holder=won.holder, state="waiting"),
    "code given twice": lambda won: Claim.objects.create(
        pool=won.pool, holder=holder(2), state="granted", code=won.code
    ),
    "code stocked twice": lambda won: Code.objects.create(pool=won.pool, value="A"),
    "charge stored twice": lambda won: Payment.objects.create(
        charge_id="a", holder=won.holder, amount=5, state="refunded"
    ),
    "claim paid for twice": lambda won: Payment.objects.create(
        charge_id="b", holder=won.holder, amount=5, state="kept", claim=won
    ),
    "money kept for nothing": lambda won: Payment.objects.update(claim=None),
}


@pytest.mark.parametrize("write", FORBIDDEN)
def test_the_database_itself_refuses(write):
    won = pay(ask(make_pool(codes=["A", "B"], price_stars=5), 1).claim).claim
    with pytest.raises(IntegrityError), transaction.atomic():
        FORBIDDEN[write](won)
