import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.routing import ROUTES
from bot.turns import Response, Route
from pools import queries
from pools.claiming import claim_slot
from pools.kit import sql
from pools.lifecycle import create_pool
from pools.models import Claim

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db]


def kept_plans():
    """For each prepared read of claims, how often it ran without being planned."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT generic_plans FROM pg_prepared_statements WHERE statement LIKE %s",
            ["%FROM pools_claim WHERE holder_id%"],
        )
        return [runs for (runs,) in cursor.fetchall()]


def test_batches_of_any_size_share_one_plan():
    before = sum(kept_plans())
    with sql.kept_plans():
        for size in range(1, 11):
            assert sql.select_in(Claim, "holder_id", range(size)) == []
    (runs,) = kept_plans()
    assert runs - before >= 8


def test_no_plan_is_made_or_used_outside_a_rush():
    pool = create_pool("keys", "test", capacity=20)
    with sql.kept_plans():
        pass
    before = kept_plans()
    for number in range(10):
        assert claim_slot(pool, f"shop:{number}", "test").changed
    assert kept_plans() == before


def test_a_kept_statement_is_logged_with_its_values():
    with sql.kept_plans(), CaptureQueriesContext(connection) as log:
        queries.pools_named(["keys", "it's"])
    (entry,) = log
    assert entry["sql"].endswith("WHERE slug IN ('keys', 'it''s')")


def planner():
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting(n) FROM unnest(%s::text[]) n", [list(sql._PLANNER)])
        return [value for (value,) in cursor.fetchall()]


def test_the_planners_switches_apply_to_a_crowd_and_not_to_a_single_request(dibs, monkeypatch):
    create_pool("keys", "test", capacity=1)
    usual, seen = planner(), {}

    def single(turn):
        seen["single"] = planner()
        return Response("single")

    def crowd(pool, turns):
        seen["crowd"] = planner()
        return [Response("crowd") for _ in turns]

    monkeypatch.setitem(ROUTES, "/mine", Route(single))
    monkeypatch.setitem(ROUTES, "/claim SLUG", Route(single, handle_crowd=crowd))
    for text in ("/mine", "/claim keys"):
        dibs.post(dibs.telegram.person(7).say(text, deliver=False))
    assert seen == {"single": usual, "crowd": ["off", "off", "force_generic_plan"]}
    assert usual != seen["crowd"]
