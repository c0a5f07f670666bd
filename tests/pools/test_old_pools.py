"""Pools of long ago cost no queries, lines or renderings."""

import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bot import registration
from bot.posts import edits
from bot.posts.publishing import announce
from pools import activity
from pools.api import keys
from pools.audit import audit
from pools.draws import running, sealing
from pools.lifecycle import call_off, change_pool
from pools.lineups.changing import create_lineup
from pools.models import ApiKey, Pool
from tests.draws.operating.conftest import giveaways as giveaways
from tests.pools.rig import ACTOR, cancel, claims_of, make_pool

pytestmark = pytest.mark.both

DAY = timedelta(days=1)
CHANNEL = -1001234


def status(*flags):
    call_command("status", *flags, stdout=(out := StringIO()))
    return out.getvalue()


@pytest.fixture
def aged(db, clock):
    now = timezone.now()
    claims_of(make_pool(slug="sold-out"), 1)
    claims_of(make_pool(slug="tomorrow", starts_at=now + 31 * DAY), 1)
    call_off(make_pool(slug="off", starts_at=now + 60 * DAY), ACTOR)
    make_pool(slug="closed", closes_at=now + DAY)
    make_pool(slug="past", starts_at=now + DAY)
    make_pool(slug="just-closed", closes_at=now + 29 * DAY)
    make_pool(slug="undrawn", is_draw=True, closes_at=now + DAY)
    make_pool(slug="open")
    clock.shift(30 * DAY)
    claims_of(make_pool(slug="just-sold-out"), 1)
    return {"tomorrow", "just-closed", "undrawn", "open", "just-sold-out"}


def test_only_current_pools_have_a_line_and_a_metric(aged, client):
    key = keys.issue(ApiKey(name="prometheus"))
    metrics = client.get("/metrics", headers={"Authorization": f"Bearer {key}"}).text
    slugs, short = set(Pool.objects.values_list("slug", flat=True)), status()
    assert {slug for slug in slugs if f'dibs_pool_remaining{{pool="{slug}"}}' in metrics} == aged
    assert {slug for slug in slugs if f" {slug}:" in short} == aged
    assert "Not shown: 4 other pools" in short
    everything = status("--all")
    assert all(f" {slug}:" in everything for slug in slugs) and "Not shown" not in everything
    assert {pool["slug"] for pool in json.loads(status("--json"))["pools"]} == slugs


def test_a_slot_that_comes_free_makes_a_pool_current_again(aged):
    cancel(pool := Pool.objects.get(slug="sold-out"), 1)
    claims_of(pool, 2)
    assert pool in activity.of_interest(timezone.now())


def test_status_lists_the_newest_of_many(db):
    Pool.objects.bulk_create(Pool(slug=f"p{n}", capacity=1, remaining=1) for n in range(50))
    short = status()
    assert short.count("Pool p") == 20 and "Pool p49:" in short and "30 other pools" in short


def test_the_audits_queries_do_not_grow_with_the_pools(giveaways):
    def queries_after_adding(name):
        claims_of(make_pool(slug=f"{name}-codes", codes=["A", "B"]), 1)
        call_off(make_pool(slug=f"{name}-off"), ACTOR)
        gift = make_pool(slug=f"{name}-gift", is_draw=True, closes_at=timezone.now() + DAY)
        claims_of(gift, 1, 2)
        running.step((draw := sealing.close_now(gift, ACTOR)).pk)
        giveaways.clock.move_to(timezone.now() + timedelta(minutes=2))
        while running.step(draw.pk):
            pass
        with CaptureQueriesContext(connection) as queries:
            assert audit() == []
        return len(queries)

    assert queries_after_adding("first") == queries_after_adding("second")


def test_a_quiet_post_is_rendered_seldom(dibs, time_machine, monkeypatch):
    registration.refresh_profile()
    claims_of(sold_out := make_pool(slug="sold-out"), 1)
    closing = timezone.now() + 9 * DAY
    giveaway = make_pool(slug="gift", is_draw=True, closes_at=closing)
    lineup = create_lineup("lineup", ACTOR, [make_pool(slug="option")])
    for number, subject in enumerate((sold_out, giveaway, lineup)):
        dibs.telegram.add_chat(CHANNEL - number - 1)
        announce(subject, CHANNEL - number - 1, ACTOR)
    dibs.drain()
    rendered, render = [], edits.edited_post

    def render_and_note(post):
        rendered.append(post.subject.slug)
        return render(post)

    monkeypatch.setattr(edits, "edited_post", render_and_note)

    def rendered_after(**span):
        rendered.clear()
        time_machine.move_to(timezone.now() + timedelta(**span))
        dibs.drain()
        return set(rendered)

    assert rendered_after(days=2) == {"sold-out", "gift", "lineup"}
    assert rendered_after(minutes=5) == set()
    assert rendered_after(hours=1) == {"gift", "lineup"}
    change_pool(sold_out, ACTOR, title="New")
    assert "sold-out" in rendered_after(seconds=6)
