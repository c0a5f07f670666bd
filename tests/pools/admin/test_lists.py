from datetime import timedelta

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from pools import operating
from pools.admin.display import page_of
from pools.admin.figures import figures_of, pool_badge
from pools.claiming import collect
from pools.kit import admin as base
from pools.lifecycle import call_off
from pools.models import Holder
from tests.config.accounts import read
from tests.pools.admin.pages import listed, under
from tests.pools.rig import ACTOR, cancel, claims_of, fresh, holder, make_pool, pay


def test_each_state_filter_lists_the_pools_with_that_badge(ann):
    day = timedelta(days=1)
    pools = {
        "open": make_pool(1, "a"),
        "full": make_pool(1, "b"),
        "empty": make_pool(0, "c"),
        "not_open": make_pool(1, "d", opens_at=timezone.now() + day),
        "paused": make_pool(1, "e", paused=True),
        "closed": make_pool(1, "f", closes_at=timezone.now() - day, paused=True),
    }
    pools["called_off"] = make_pool(1, "g", opens_at=timezone.now() + day, paused=True)
    call_off(pools["called_off"], ACTOR)
    claims_of(pools["full"], 1)
    for state, pool in pools.items():
        assert listed(ann, "pool", state=state) == [pool]
        assert pool_badge(fresh(pool)) == base.badge(state, "Not open yet" * (state == "not_open"))


def test_the_figures_count_each_state_and_lead_to_uncollected_slots(ann):
    pool = make_pool(4, price_stars=5, waitlist=True, offer_seconds=60)
    claims = claims_of(pool, *range(1, 9))
    collected, uncollected = (pay(hold, str(hold.pk)).claim for hold in claims[:2])
    collect([collected])
    cancel(pool, 4)
    response = ann.get(under(pool, "figures/"))
    assert response.context["counts"] == {
        "granted": 2,
        "held": 1,
        "offered": 1,
        "waiting": 3,
        "applied": 0,
    }
    assert "1 slot not yet collected" in response.text
    assert listed(ann, "claim", pool__id__exact=pool.pk, collected="no") == [uncollected]


def test_the_chart_steps_up_when_each_claim_was_made(db, clock):
    pool = make_pool(4)
    assert figures_of(pool)["chart"] is None
    for number, pause in enumerate([10, 30, 0]):
        claims_of(pool, number)
        clock.shift(pause)
    chart = figures_of(pool)["chart"]
    assert chart.line == "M0 100H0.00L0.00 75.75H24.25L24.25 51.50H97.00L97.00 27.25H100"
    assert (chart.capacity_at, chart.last) == ("3.00", "1 Mar 2027, 04:00:40 PST")


@pytest.mark.parametrize(
    "term", ["7123456789", "tg:7123456789", "@MiaK", "miak", " жанна ", "ЖАННА", "<3 & _x"]
)
def test_a_person_is_found_by_whatever_they_give(ann, term):
    wanted, _ = holder(7123456789), holder(712)
    Holder.objects.filter(pk=wanted.pk).update(name="Жанна <3 & _x", username="miak")
    assert listed(ann, "holder", q=term) == [wanted]


@pytest.mark.parametrize("term", ["@", "%", "9" * 40, '"'])
def test_an_odd_search_finds_nobody(ann, term):
    holder(1)
    assert listed(ann, "holder", q=term) == []


def test_a_list_says_when_it_has_stopped_counting(ann, monkeypatch):
    monkeypatch.setattr(base, "MAX_ROWS", 2)
    claims_of(make_pool(3), 1, 2, 3)
    assert "The list stops at 2 rows." in read(ann, "/admin/pools/claim/")


@pytest.mark.once
def test_no_page_makes_more_queries_for_more_rows(ann):
    def add_rows(number):
        codes = [f"{number}-{n}" for n in range(4)]
        pool = make_pool(slug=f"p{number}", codes=codes, price_stars=5)
        for hold in claims_of(pool, 0, number):
            operating.replace_code(pay(hold, str(hold.pk)).claim, ACTOR)
        return pool

    def queries(path):
        ContentType.objects.clear_cache()
        with CaptureQueriesContext(connection) as made:
            read(ann, path)
        return len(made)

    pool = add_rows(1)
    models = ("pool", "holder", "claim", "code", "payment", "event")
    paths = [page_of(pool), page_of(holder(0)), *(f"/admin/pools/{model}/" for model in models)]
    few = {path: queries(path) for path in paths}
    for number in range(2, 5):
        add_rows(number)
    assert {path: queries(path) for path in paths} == few
