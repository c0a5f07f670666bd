"""A lineup's limit, shared capacity and needed slot bind at every way in."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools import operating, stock
from pools.audit import audit
from pools.deadlines import lapse_overdue
from pools.errors import Refused
from pools.lifecycle import call_off, change_pool, create_pool, find_pool
from pools.lineups.changing import change_lineup, create_lineup, over_the_limit, switch
from pools.models import Claim, Lineup, Payment, Pool
from pools.payments.charges import Charge, Order, record_payment, record_refund
from tests.lineups.rig import ACTOR, cancel, claim, has, lineup_of, live

pytestmark = [pytest.mark.both, pytest.mark.usefixtures("audited")]


def charge_for(hold, number="c1"):
    order = Order(hold.pool_id, hold.pk, hold.holder.key, hold.price_stars)
    return Charge(number, hold.holder.key, hold.price_stars, "XTR", timezone.now(), order)


def switched(person, old, new):
    return switch(live(person, old), find_pool(new), ACTOR).refusal


def test_the_limit_binds_a_claim_and_a_grant():
    lineup_of("all", "abc", limit=2)
    assert [claim(1, name) for name in "abc"] == ["granted", "granted", "at_limit"]
    with pytest.raises(Refused, match="limit"):
        operating.grant(find_pool("c"), "tg:1", ACTOR)
    cancel(1, "a")
    assert claim(1, "c") == "granted"


def test_a_weekly_limit_counts_each_week_by_itself(clock):
    for name, day in (("fri", 4), ("sun", 6), ("mon", 7)):
        create_pool(name, ACTOR, capacity=1, starts_at=timezone.now() + timedelta(days=day))
    create_lineup("lessons", ACTOR, Pool.objects.all(), weekly=True)
    assert [claim(1, name) for name in ("fri", "sun", "mon")] == ["granted", "at_limit", "granted"]
    assert switched(1, "mon", "sun") == "at_limit"


def test_options_share_a_capacity_in_seats():
    lineup_of("all", "ab", {"capacity": 4, "max_party": 3}, capacity=4)
    assert [claim(1, "a", party=3), claim(2, "b", party=2), claim(2, "b"), claim(3, "a")] == [
        *("granted", "no_room", "granted", "sold_out")
    ]
    assert operating.resize_party(live(2, "b"), 2, ACTOR) == "no_room"
    assert operating.resize_party(live(1, "a"), 2, ACTOR) is None
    assert operating.resize_party(live(2, "b"), 2, ACTOR) is None
    with pytest.raises(ValidationError, match="less than the 4 seats"):
        change_lineup(Lineup.objects.get(), ACTOR, capacity=3)


def test_freed_shared_seats_go_to_whoever_joined_first_in_any_option():
    lineup = lineup_of("all", "abc", {"capacity": 5, "waitlist": True}, capacity=1)
    assert [claim(n, name) for n, name in enumerate("acbac", 1)] == ["granted", *["waiting"] * 4]
    cancel(1, "a")
    assert [has(2), has(3)] == [{"c": "granted"}, {"b": "waiting"}]
    change_lineup(lineup, ACTOR, capacity=3)
    assert [has(3), has(4), has(5)] == [{"b": "granted"}, {"a": "granted"}, {"c": "waiting"}]


def test_a_switch_needs_no_free_shared_seat_and_frees_the_old_slot():
    lineup_of("all", "ab", {"waitlist": True}, capacity=1)
    claim(1, "a")
    claim(2, "a")
    assert claim(1, "b") == "at_limit"
    assert switched(1, "a", "b") is None
    assert [has(1), has(2)] == [{"b": "granted"}, {"a": "waiting"}]


@pytest.mark.parametrize(
    ("spoil", "refusal"),
    [
        (lambda: claim(2, "b"), "sold_out"),
        (lambda: change_pool(find_pool("b"), ACTOR, paused=True), "paused"),
        (lambda: change_pool(find_pool("b"), ACTOR, price_stars=5), "prices_differ"),
        (lambda: change_pool(find_pool("a"), ACTOR, cancel_until=timezone.now()), "too_late"),
        (lambda: change_pool(find_pool("b"), ACTOR, personal_only=True), "needs_link"),
        (lambda: change_lineup(Lineup.objects.get(), ACTOR, remove=[find_pool("a")]), "no_claim"),
    ],
)
def test_a_refused_switch_leaves_the_old_slot(spoil, refusal):
    lineup_of("all", "ab")
    claim(1, "a")
    spoil()
    assert (switched(1, "a", "b"), has(1)) == (refusal, {"a": "granted"})


def test_a_seen_code_cannot_be_switched_and_an_unseen_one_goes_back():
    lineup_of("keys", "ab", {"capacity": 0, "uses_codes": True})
    for name in "ab":
        stock.add_codes(find_pool(name), [f"KEY-{name}"], ACTOR)
    claim(1, "a")
    assert switched(1, "a", "b") is None
    assert (live(1, "b").code.value, find_pool("a").remaining) == ("KEY-b", 1)
    Claim.objects.update(collected_at=timezone.now())
    assert switched(1, "b", "a") == "code_seen"


def test_a_payment_goes_along_with_a_switch_and_its_refund_ends_the_new_slot():
    lineup_of("all", "ab", {"price_stars": 5})
    claim(1, "a")
    record_payment(charge := charge_for(live(1, "a")), ACTOR)
    assert (switched(1, "a", "b"), has(1)) == (None, {"b": "granted"})
    assert (Payment.objects.get().claim, Payment.objects.get().state) == (live(1, "b"), "kept")
    assert audit() == []
    record_refund(charge, ACTOR)
    assert has(1) == {}


def test_a_late_payment_does_not_pass_the_limit(clock):
    lineup_of("all", "ab", {"price_stars": 5})
    claim(1, "a")
    late = charge_for(live(1, "a"))
    clock.shift(601)
    lapse_overdue()
    claim(1, "b")
    payment = record_payment(late, ACTOR)
    assert (payment.state, payment.events.get().reason) == ("refund_owed", "at_limit")
    assert has(1) == {"b": "held"}


def test_someone_at_the_limit_waits_and_is_offered_the_switch():
    lineup_of("all", "ab", {"waitlist": True})
    assert [claim(1, "a"), claim(2, "b"), claim(1, "b"), claim(3, "a")][2:] == ["waiting"] * 2
    cancel(2, "b")
    assert (has(1), claim(1, "b")) == ({"a": "granted", "b": "offered"}, "at_limit")
    assert switched(1, "a", "b") is None
    assert [has(1), has(3)] == [{"b": "granted"}, {"a": "granted"}]


def test_someone_who_can_no_longer_switch_is_passed_and_keeps_their_place():
    lineup_of("all", "ab", {"waitlist": True})
    for person, name in ((1, "a"), (2, "b"), (1, "b"), (3, "b")):
        claim(person, name)
    change_pool(find_pool("a"), ACTOR, cancel_until=timezone.now())
    cancel(2, "b")
    assert [has(1), has(3)] == [{"a": "granted", "b": "waiting"}, {"b": "granted"}]
    cancel(3, "b")
    operating.release(live(1, "a"), ACTOR)
    assert has(1) == {"b": "granted"}


@pytest.mark.parametrize("end", [lambda: cancel(1, "b"), lambda: call_off(find_pool("b"), ACTOR)])
def test_slots_end_with_the_slot_that_they_need_but_not_with_a_switch(end):
    tickets = lineup_of("tickets", "ab")
    terms = {"waitlist": True, "price_stars": 5, "buyer_may_cancel": True}
    lineup_of("workshops", "xy", terms, needs=tickets, limit=2)
    lineup_of("tools", "z", needs=find_pool("x"))
    assert claim(1, "x") == "needs_slot"
    claim(1, "a"), claim(1, "x"), record_payment(charge_for(live(1, "x")), ACTOR), claim(1, "z")
    switched(1, "a", "b")
    claim(2, "a"), claim(2, "x"), claim(2, "y"), claim(1, "y")
    assert has(1) == {"b": "granted", "x": "granted", "y": "waiting", "z": "granted"}
    end()
    assert (has(1), Payment.objects.get().state) == ({}, "refund_owed")
    assert has(2) == {"a": "granted", "x": "held", "y": "held"}


def test_gathering_takes_nothing_away_and_names_who_is_over_the_limit():
    for name in "abc":
        create_pool(name, ACTOR, capacity=2)
    claim(1, "a"), claim(1, "b"), claim(2, "b")
    lineup = create_lineup("all", ACTOR, Pool.objects.all(), capacity=5)
    assert ([holder.key for holder in over_the_limit(lineup)], lineup.remaining) == (["tg:1"], 2)
    assert (has(1), switched(1, "a", "c")) == (dict.fromkeys("ab", "granted"), "at_limit")


def test_all_that_need_each_other_share_one_lock_until_they_part():
    ticket = create_pool("ticket", ACTOR, capacity=1)
    one, two = (lineup_of(f"l{name}", name, needs=ticket) for name in "ab")
    assert set(Pool.objects.values_list("family", flat=True)) == {one.pk}
    for lineup in (one, two):
        change_lineup(lineup, ACTOR, needs=None)
    families = dict(Pool.objects.values_list("slug", "family"))
    assert families == {"ticket": None, "a": one.pk, "b": two.pk}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda one: create_lineup("a", ACTOR), "already exists"),
        (lambda one: create_pool("one", ACTOR), "A lineup named one"),
        (lambda one: create_lineup("two", ACTOR, [find_pool("a")]), "a is an option of one"),
        (lambda one: change_lineup(one, ACTOR, needs=find_pool("a")), "in itself"),
        (lambda one: change_lineup(one, ACTOR, needs=lineup_of("two", "b", needs=one)), "itself"),
        (lambda one: change_lineup(one, ACTOR, limit=0), "greater than or equal to 1"),
        (lambda one: lineup_of("two", "b", {"is_draw": True, "closes_at": timezone.now()}), "give"),
    ],
)
def test_what_makes_no_sense_is_refused(make, words):
    with pytest.raises(ValidationError, match=words):
        make(lineup_of("one", "a"))


def test_the_audit_finds_what_is_broken():
    lineup = lineup_of("all", "ab", capacity=2, limit=2, needs=create_pool("t", ACTOR, capacity=1))
    claim(1, "t"), claim(1, "a"), claim(1, "b")
    before = Lineup.objects.values().get()
    Lineup.objects.update(limit=1, remaining=1, needs_pool=create_pool("other", ACTOR))
    assert audit() == [
        "all: capacity 2 is not remaining 1 + taken 2",
        "all: it, its options and what it needs do not share one lock",
        "all: 1 holders have gone over the limit",
        "all: 2 claims lack the slot that they need",
    ]
    Lineup.objects.filter(pk=lineup.pk).update(**before)
