from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools.errors import Refusal, Refused
from pools.lifecycle import call_off, change_pool, copy_pool, create_pool, find_pool
from pools.models import Pool
from pools.models.pools import MAX_CAPACITY
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, make_pool, pay, standing

pytestmark = pytest.mark.usefixtures("audited")

BERLIN = ZoneInfo("Europe/Berlin")
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


def test_a_slug_is_matched_ignoring_case_and_taken_once():
    pool = make_pool(slug="Keys")
    assert (pool.slug, pool.title, find_pool("KEYS")) == ("keys", "Keys", pool)
    with pytest.raises(ValidationError, match="already exists"):
        make_pool(slug="kEYS")
    with pytest.raises(Refused, match="no pool named other"):
        find_pool("other")


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("slug", {"slug": "two words"}),
        ("slug", {"slug": "keys\n"}),
        ("slug", {"slug": "x" * 49}),
        ("capacity", {"capacity": -1}),
        ("capacity", {"capacity": MAX_CAPACITY + 1}),
        ("capacity", {"capacity": 1, "codes": ["A"]}),
        ("time_zone", {"time_zone": "Europe"}),
        ("closes_at", {"opens_at": NOON, "closes_at": NOON}),
        ("required_chat", {"required_chat": "channel"}),
        ("hold_seconds", {"hold_seconds": 0}),
        ("win_message", {"win_message": "Your code is {code}"}),
        ("win_message", {"win_message": "{name}" * 7}),
        ("win_message", {"win_message": "{name.__class__}"}),
    ],
)
def test_a_bad_value_is_refused_by_field(field, values):
    with pytest.raises(ValidationError) as refusal:
        create_pool(**{"slug": "drop", "actor": ACTOR, **values})
    assert field in refusal.value.message_dict
    assert not Pool.objects.exists()


def test_a_change_from_a_stale_reading_keeps_the_claims_made_since():
    stale = make_pool(4)
    claims_of(stale, 1, 2, 3)
    change_pool(stale, ACTOR, title="New")
    assert (fresh(stale).title, counts(stale)) == ("New", (4, 1))


def test_capacity_can_fall_to_the_slots_taken_and_no_further():
    pool = make_pool(5)
    claims_of(pool, 1, 2)
    with pytest.raises(Refused, match="less than the 2 slots taken"):
        change_pool(pool, ACTOR, capacity=1, title="Lost with it")
    with pytest.raises(Refused, match="more than"):
        change_pool(pool, ACTOR, capacity=MAX_CAPACITY + 1)
    assert (fresh(pool).title, counts(pool)) == ("drop", (5, 3))
    change_pool(pool, ACTOR, capacity=2)
    assert counts(pool) == (2, 0)


def test_the_capacity_of_a_pool_with_codes_cannot_be_set():
    with pytest.raises(Refused, match="follows its stock"):
        change_pool(make_pool(codes=["A"]), ACTOR, capacity=2)


@pytest.mark.parametrize("field", ["slug", "remaining", "uses_codes"])
def test_what_links_and_counters_rest_on_cannot_be_changed(field):
    with pytest.raises(ValidationError, match=field):
        change_pool(make_pool(), ACTOR, **{field: 0})


def test_only_real_changes_reach_the_ledger():
    pool = make_pool(3)
    change_pool(pool, ACTOR, title="drop", capacity=3)
    change_pool(pool, ACTOR, title="New", paused=True)
    assert list(pool.events.order_by("pk").values_list("kind", "reason")) == [
        ("created", ""),
        ("changed", "title, paused"),
    ]


def test_a_copy_keeps_the_local_time_across_a_change_of_clocks():
    opens = datetime(2027, 3, 26, 18, tzinfo=BERLIN)
    pool = make_pool(40, time_zone=BERLIN.key, opens_at=opens, waitlist=True, paused=True)
    copy = fresh(copy_pool(fresh(pool), "next", ACTOR))
    assert fresh(pool).opens_at == datetime(2027, 3, 26, 17, tzinfo=UTC)
    assert copy.opens_at == datetime(2027, 4, 2, 16, tzinfo=UTC)
    assert (counts(copy), copy.waitlist, copy.paused) == ((40, 40), True, False)


def test_a_copy_onto_a_time_that_does_not_exist_is_refused():
    pool = make_pool(time_zone=BERLIN.key, opens_at=datetime(2027, 3, 21, 2, 30, tzinfo=BERLIN))
    with pytest.raises(Refused, match="2027-03-28 02:30 does not exist"):
        copy_pool(pool, "next", ACTOR)


def test_a_copy_has_no_claims_or_codes():
    pool = make_pool(codes=["A", "B"], win_message="Take {code}")
    ask(pool, 1)
    copy = copy_pool(fresh(pool), "next", ACTOR)
    assert (copy.uses_codes, copy.win_message, counts(copy)) == (True, "Take {code}", (0, 0))
    assert (copy.codes.count(), copy.claims.count()) == (0, 0)


def test_calling_off_ends_and_refunds_everything_and_offers_nothing():
    pool = make_pool(2, price_stars=5, waitlist=True)
    first, hold, waiting = claims_of(pool, 1, 2, 3)
    payment = pay(first)
    assert [call_off(pool, ACTOR), call_off(pool, ACTOR)] == [3, 0]
    assert (standing(pool), counts(pool)) == ({}, (2, 2))
    assert [event.kind for event in waiting.events.order_by("pk")] == ["waiting", "released"]
    assert (fresh(payment).state, pay(hold, "b").state) == ("refund_owed", "refund_owed")
    assert ask(pool, 4).refusal == Refusal.CALLED_OFF


def test_a_pool_can_be_called_off_before_it_opens():
    pool = make_pool(opens_at=timezone.now() + timedelta(days=1))
    call_off(pool, ACTOR)
    assert ask(pool, 1).refusal == Refusal.CALLED_OFF
