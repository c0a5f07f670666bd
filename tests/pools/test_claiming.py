from datetime import timedelta

import pytest
from django.utils import timezone

from pools import claiming, operating
from pools.claiming import Claimant, claim_slots, places_in_line
from pools.errors import Refusal
from pools.lifecycle import change_pool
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


def test_slots_go_in_order_until_none_is_left():
    pool = make_pool(2)
    results = claim_slots(pool, [Claimant(holder(number)) for number in (3, 1, 2)], "holder")
    assert [result.refusal for result in results] == [None, None, Refusal.SOLD_OUT]
    assert standing(pool) == {3: "granted", 1: "granted"}
    assert counts(pool) == (2, 0)


def test_a_holder_gets_one_slot_however_often_they_ask():
    pool = make_pool(5)
    first, second = ask(pool, 1), ask(pool, 1)
    assert (first.changed, second.changed, second.claim) == (True, False, first.claim)
    assert counts(pool) == (5, 4)


def test_a_slot_in_one_pool_does_not_count_in_another():
    pools = [make_pool(slug="one"), make_pool(slug="two")]
    assert [ask(pool, 1).changed for pool in pools] == [True, True]


def test_a_stale_reading_of_the_pool_grants_nothing():
    stale = make_pool(1)
    ask(stale, 1)
    assert stale.remaining == 1
    assert claim_slots(stale, [Claimant(holder(2))], "holder")[0].refusal == Refusal.SOLD_OUT


def test_a_pool_is_open_from_its_opening_until_just_before_its_closing(clock):
    opens = timezone.now() + timedelta(seconds=10)
    pool = make_pool(9, opens_at=opens, closes_at=opens + timedelta(seconds=10))
    refusals = []
    for number, step in enumerate([9, 1, 9, 1]):
        clock.shift(step)
        refusals.append(ask(pool, number).refusal)
    assert refusals == [Refusal.NOT_OPEN, None, None, Refusal.CLOSED]


def test_a_pause_refuses_newcomers_and_still_shows_a_holder_their_slot():
    pool = make_pool(5)
    claim = ask(pool, 1).claim
    change_pool(pool, ACTOR, paused=True)
    assert (ask(pool, 1).claim, ask(pool, 2).refusal) == (claim, Refusal.PAUSED)
    change_pool(pool, ACTOR, paused=False)
    assert ask(pool, 2).changed


def test_a_gated_slot_or_place_in_line_needs_an_explicit_yes():
    pool = make_pool(1, waitlist=True, required_chat="@channel")
    answers = enumerate([None, False, True, None, False, True])
    results = claim_slots(pool, [Claimant(holder(n), member) for n, member in answers], "holder")
    assert [each.refusal for each in results] == [Refusal.UNCHECKED, Refusal.NOT_MEMBER, None] * 2
    assert standing(pool) == {2: "granted", 5: "waiting"}


def test_a_full_gated_pool_says_sold_out_without_a_check():
    pool = make_pool(0, required_chat="@channel")
    assert ask(pool, 1).refusal == Refusal.SOLD_OUT


def test_cancelling_twice_returns_the_slot_once():
    pool = make_pool(2)
    claims_of(pool, 1, 2)
    assert (cancel(pool, 1).changed, cancel(pool, 1).refusal) == (True, Refusal.NO_CLAIM)
    assert counts(pool) == (2, 1)


def test_a_cancel_that_names_an_old_or_foreign_claim_ends_nothing():
    pool = make_pool(2)
    old, foreign = claims_of(pool, 1, 2)
    cancel(pool, 1, old.pk)
    ask(pool, 1)
    assert [cancel(pool, 1, each.pk).refusal for each in (old, foreign)] == [Refusal.NO_CLAIM] * 2
    assert standing(pool) == {1: "granted", 2: "granted"}


def test_a_revealed_code_cannot_be_cancelled_or_traded_for_another():
    pool = make_pool(codes=["A", "B"])
    claim = ask(pool, 1).claim
    claiming.collect([claim])
    assert cancel(pool, 1).refusal == Refusal.CODE_SEEN
    assert ask(pool, 1).claim.code.value == "A"
    operating.release(claim, ACTOR)
    assert ask(pool, 1).refusal == Refusal.HAD_CODE


def test_a_code_that_nobody_saw_goes_to_the_next_in_line():
    pool = make_pool(codes=["A"], waitlist=True)
    first, second = claims_of(pool, 1, 2)
    assert cancel(pool, 1).changed
    assert (fresh(first).code, fresh(second).code.value) == (None, "A")


def test_the_code_of_a_holder_outside_telegram_is_revealed_at_once():
    claim = claiming.claim_slot(make_pool(codes=["A"]), "shop:7", "api:shop").claim
    assert fresh(claim).collected_at


def test_collecting_keeps_the_first_time_and_skips_what_is_not_granted(clock):
    granted, waiting = claims_of(make_pool(waitlist=True), 1, 2)
    first_look = timezone.now()
    claiming.collect([granted, waiting])
    clock.shift(60)
    claiming.collect([fresh(granted)])
    assert (fresh(granted).collected_at, fresh(waiting).collected_at) == (first_look, None)


@pytest.mark.parametrize(
    ("allowed", "refusal", "state"), [(False, Refusal.PAID, "kept"), (True, None, "refund_owed")]
)
def test_the_pool_says_whether_a_buyer_may_cancel(allowed, refusal, state):
    pool = make_pool(price_stars=5, buyer_may_cancel=allowed)
    payment = pay(ask(pool, 1).claim)
    assert cancel(pool, 1).refusal == refusal
    assert fresh(payment).state == state


def test_one_offer_goes_to_the_head_when_a_holder_cancels_twice_as_a_newcomer_claims():
    pool = make_pool(waitlist=True, offer_seconds=60)
    _, _, second = claims_of(pool, 1, 2, 3)
    cancel(pool, 1)
    newcomer = ask(pool, 4).claim
    cancel(pool, 1)
    assert standing(pool) == {2: "offered", 3: "waiting", 4: "waiting"}
    assert places_in_line([newcomer, second]) == {second.pk: 1, newcomer.pk: 2}


def test_claiming_accepts_an_offer():
    pool = make_pool(waitlist=True, offer_seconds=60)
    claims_of(pool, 1, 2)
    cancel(pool, 1)
    result = ask(pool, 2)
    assert (result.changed, result.claim.state, result.claim.expires_at) == (True, "granted", None)
    assert counts(pool) == (1, 0)


def test_declining_passes_the_offer_on_and_leaving_frees_nothing():
    pool = make_pool(waitlist=True, offer_seconds=60)
    claims_of(pool, 1, 2, 3, 4)
    for number in (1, 3, 2):
        cancel(pool, number)
    assert standing(pool) == {4: "offered"}
    reasons = pool.events.filter(kind="released").order_by("pk").values_list("reason", flat=True)
    assert list(reasons) == ["cancelled", "left", "declined"]


@pytest.mark.parametrize(
    ("waited", "states"), [(59, ("granted", "waiting")), (60, ("waiting", "offered"))]
)
def test_the_deadline_is_checked_in_the_accepting_write(clock, waited, states):
    pool = make_pool(waitlist=True, offer_seconds=60)
    claims_of(pool, 1, 2, 3)
    cancel(pool, 1)
    clock.shift(waited)
    ask(pool, 2)
    assert standing(pool) == dict(zip((2, 3), states, strict=True))


def test_accepting_an_offer_in_a_priced_pool_leads_to_a_hold(clock):
    pool = make_pool(waitlist=True, offer_seconds=60, price_stars=5, hold_seconds=300)
    claims_of(pool, 1, 2)
    cancel(pool, 1)
    hold = fresh(ask(pool, 2).claim)
    assert (hold.state, hold.price_stars) == ("held", 5)
    assert hold.expires_at == timezone.now() + timedelta(seconds=300)


def test_claiming_again_keeps_the_hold_its_price_and_its_deadline(clock):
    pool = make_pool(2, price_stars=5)
    hold = ask(pool, 1).claim
    clock.shift(599)
    change_pool(pool, ACTOR, price_stars=9)
    again = ask(pool, 1).claim
    assert (again, again.price_stars, again.expires_at) == (hold, 5, hold.expires_at)


def test_an_overdue_hold_does_not_keep_a_pool_sold_out_until_the_sweep(clock):
    pool = make_pool(price_stars=5, hold_seconds=60)
    ask(pool, 1)
    clock.shift(59)
    assert ask(pool, 2).refusal == Refusal.SOLD_OUT
    clock.shift(1)
    ask(pool, 2)
    assert standing(pool) == {2: "held"}


def test_places_are_counted_for_each_pool_and_close_up():
    one, two = make_pool(0, "one", waitlist=True), make_pool(0, "two", waitlist=True)
    claims = [*claims_of(one, 1, 2, 3, 4), *claims_of(two, 1, 2)]
    cancel(one, 2)
    places = places_in_line([fresh(claim) for claim in claims])
    assert [places.get(claim.pk) for claim in claims] == [1, None, 2, 3, 1, 2]
