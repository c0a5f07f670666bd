from dataclasses import replace
from datetime import timedelta
from itertools import permutations

import pytest
from django.utils import timezone

from pools.errors import Refusal
from pools.lifecycle import call_off, change_pool
from pools.models import Payment
from pools.operating import release, set_banned
from pools.payments.charges import (
    MAX_EXTENSIONS,
    TIME_TO_FINISH,
    Charge,
    Order,
    check_out,
    record_payment,
    record_refund,
)
from tests.pools.rig import (
    ACTOR,
    ask,
    cancel,
    charge_for,
    counts,
    fresh,
    holder,
    make_pool,
    order_for,
    pay,
    refund,
    standing,
)

pytestmark = pytest.mark.usefixtures("audited")

HOLD_SECONDS = 600


@pytest.fixture
def pool(clock):
    return make_pool(price_stars=5, hold_seconds=HOLD_SECONDS, waitlist=True)


@pytest.fixture
def hold(pool):
    return ask(pool, 1).claim


def check(hold):
    return check_out(order_for(hold), "tg:1", 5, "XTR")


def why_refunded(payment):
    assert fresh(payment).state == "refund_owed"
    return payment.events.get(kind="refund_owed").reason


def forgotten_charge(pool_id):
    return Charge("a", "tg:1", 5, "XTR", timezone.now(), Order(pool_id, 10**9, "tg:1", 5))


@pytest.mark.parametrize("terms", [("tg:2", 5, "XTR"), ("tg:1", 4, "XTR"), ("tg:1", 5, "USD")])
def test_another_buyer_amount_or_currency_is_refused_and_refunded(hold, terms):
    assert check_out(order_for(hold), *terms) == Refusal.WRONG_ORDER
    payment = record_payment(Charge("a", *terms, timezone.now(), order_for(hold)), "telegram")
    assert (why_refunded(payment), payment.holder.key) == ("wrong_order", terms[0])
    assert fresh(hold).state == "held"


def test_a_checkout_gives_time_to_finish_but_only_a_few_times(clock, hold):
    assert (check(hold), fresh(hold).expires_at) == (None, hold.expires_at)
    for _ in range(MAX_EXTENSIONS):
        clock.move_to(fresh(hold).expires_at - timedelta(seconds=1))
        assert check(hold) is None
        assert fresh(hold).expires_at == timezone.now() + TIME_TO_FINISH
    clock.shift(TIME_TO_FINISH.total_seconds() - 1)
    check(hold)
    clock.shift(1)
    assert check(hold) == Refusal.NO_CLAIM


def test_a_checkout_is_refused_for_an_old_hold_and_for_a_paid_one(pool, hold):
    cancel(pool, 1)
    newer = ask(pool, 1).claim
    assert check(hold) == Refusal.NO_CLAIM
    pay(newer)
    assert check(newer) == Refusal.PAID


def test_a_charge_counts_once_and_a_second_one_is_refunded(pool, hold):
    first, repeat, second = pay(hold, "a"), pay(hold, "a"), pay(hold, "b")
    assert (first.state, first.claim, repeat) == ("kept", hold, None)
    assert (why_refunded(second), standing(pool)) == ("paid_twice", {1: "granted"})


def test_a_second_charge_does_not_buy_back_a_released_slot(pool, hold):
    release(pay(hold, "a").claim, ACTOR)
    assert (why_refunded(pay(hold, "b")), standing(pool)) == ("paid_twice", {})


def test_the_price_is_that_of_the_hold(pool, hold):
    change_pool(pool, ACTOR, price_stars=50)
    assert pay(hold).state == "kept"


def test_a_code_is_given_only_after_payment():
    hold = ask(make_pool(codes=["A"], price_stars=5), 1).claim
    assert fresh(hold).code is None
    pay(hold)
    assert fresh(hold).code.value == "A"


def test_a_late_payment_gets_a_slot_that_is_free(clock, pool, hold):
    clock.shift(HOLD_SECONDS)
    assert pay(hold).state == "kept"
    assert (fresh(hold).state, standing(pool)) == ("expired", {1: "granted"})


# By the reason that each is refunded for.
OBSTACLES = {
    "too_late": lambda pool: ask(pool, 2),
    "closed": lambda pool: change_pool(pool, ACTOR, closes_at=timezone.now()),
    "not_open": lambda pool: change_pool(pool, ACTOR, opens_at=timezone.now() + timedelta(1)),
    "paused": lambda pool: change_pool(pool, ACTOR, paused=True),
    "called_off": lambda pool: call_off(pool, ACTOR),
    "banned": lambda pool: set_banned(holder(1), True, ACTOR),
    "price_changed": lambda pool: (change_pool(pool, ACTOR, price_stars=6), ask(pool, 1)),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_late_payment_is_refunded_if(clock, pool, hold, obstacle):
    clock.shift(HOLD_SECONDS)
    change_pool(pool, ACTOR)  # Any change lapses what is overdue.
    OBSTACLES[obstacle](pool)
    assert why_refunded(pay(hold)) == obstacle


def test_a_late_payment_does_not_overtake_the_waitlist_even_before_the_sweep(clock, pool, hold):
    ask(pool, 2)
    clock.shift(HOLD_SECONDS)
    assert (why_refunded(pay(hold)), standing(pool)) == ("too_late", {2: "held"})


def test_a_late_payment_pays_for_the_buyers_newer_hold(clock, pool, hold):
    clock.shift(HOLD_SECONDS)
    newer = ask(pool, 1).claim
    assert pay(hold).claim == newer != hold
    assert why_refunded(pay(newer, "b")) == "paid_twice"


def test_a_payment_for_a_cancelled_hold_is_refunded(pool, hold):
    cancel(pool, 1)
    assert (why_refunded(pay(hold)), counts(pool)) == ("hold_released", (1, 1))


@pytest.mark.parametrize("steps", [*permutations(["pay", "refund", "release"])], ids="-".join)
def test_payment_refund_and_release_end_alike_in_any_order(pool, hold, steps):
    actions = {"pay": pay, "refund": refund, "release": lambda claim: release(claim, ACTOR)}
    for step in steps * 2:
        actions[step](hold)
    assert (Payment.objects.get().state, counts(pool)) == ("refunded", (1, 1))
    assert [pool.events.filter(kind=kind).count() for kind in ("refunded", "released")] == [1, 1]


def test_a_refund_releases_only_the_claim_that_its_charge_paid_for(pool, hold):
    release(pay(hold, "a").claim, ACTOR)
    newer = ask(pool, 1).claim
    pay(newer, "b")
    pay(newer, "c")
    for claim, charge_id in [(hold, "a"), (newer, "c"), (newer, "never seen")]:
        assert refund(claim, charge_id).state == "refunded"
    assert standing(pool) == {1: "granted"}


def test_a_refund_goes_by_the_stored_payer(pool, hold):
    pay(hold)
    record_refund(replace(charge_for(hold), payer_key="tg:4242", order=None), "telegram")
    assert standing(pool) == {}


def test_a_charge_that_dibs_did_not_invoice_is_stored_and_not_refunded(hold):
    payment = record_payment(replace(charge_for(hold), order=None), "telegram")
    assert (payment.state, payment.events.count(), fresh(hold).state) == ("foreign", 0, "held")


def test_a_sale_that_a_backup_forgot_stands_although_the_pool_has_closed_since(clock, pool):
    charge = forgotten_charge(pool.pk)
    clock.shift(60)
    change_pool(pool, ACTOR, closes_at=timezone.now())
    assert record_payment(charge, "command").state == "kept"


def test_a_sale_that_a_backup_forgot_is_refunded_if_the_pool_was_called_off(clock, pool):
    charge = forgotten_charge(pool.pk)
    clock.shift(60)
    call_off(pool, ACTOR)
    assert why_refunded(record_payment(charge, "command")) == "called_off"


def test_a_pool_that_a_backup_forgot_takes_no_money():
    charge = forgotten_charge(10**9)
    assert check_out(charge.order, "tg:1", 5, "XTR") == Refusal.NO_CLAIM
    assert why_refunded(record_payment(charge, "command")) == "too_late"
    assert record_refund(charge, "telegram").state == "refunded"
