import pytest
from django.db import connection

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
