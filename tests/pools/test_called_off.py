from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from pools.audit import audit
from pools.errors import Refusal, Refused
from pools.lifecycle import call_off, change_pool, copy_pool
from pools.models import Claim, Pool
from pools.operating import grant, release
from pools.stock import add_codes
from tests.pools.rig import ACTOR, ask, claims_of, fresh, make_pool

DAY = timedelta(days=1)
ADMIN = "admin:ann"


@pytest.mark.usefixtures("audited")
@pytest.mark.parametrize(
    "attempt",
    [
        lambda pool: change_pool(pool, ACTOR, paused=False),
        lambda pool: change_pool(pool, ACTOR, time_zone="Asia/Tokyo"),
        lambda pool: change_pool(pool, ACTOR, closes_at=timezone.now() + DAY),
        lambda pool: change_pool(pool, ACTOR, opens_at=timezone.now() + DAY),
        lambda pool: grant(pool, "tg:1", ACTOR),
        lambda pool: add_codes(pool, ["B"], ACTOR),
    ],
)
def test_nothing_reopens_it(attempt):
    pool = make_pool(codes=["A"])
    call_off(pool, ACTOR)
    with pytest.raises(Refused, match="called off, which is final"):
        attempt(pool)
    assert (ask(pool, 2).refusal, Pool.objects.unclosed().count()) == (Refusal.CALLED_OFF, 0)


@pytest.mark.usefixtures("audited")
def test_it_keeps_its_times_and_its_copy_is_an_ordinary_pool():
    opens = timezone.now() + DAY
    pool = make_pool(opens_at=opens, closes_at=opens + DAY)
    call_off(pool, ACTOR)
    pool = change_pool(pool, ACTOR, title="Rained off")
    assert (pool.opens_at, pool.closes_at) == (opens, opens + DAY)
    copy = copy_pool(pool, "again", ACTOR)
    assert (copy.opens_at, copy.shut_because(opens + 7 * DAY)) == (opens + 7 * DAY, None)
    assert list(Pool.objects.unclosed()) == [copy]


@pytest.mark.usefixtures("db")
def test_the_audit_notices_a_call_off_undone_by_hand():
    pool = make_pool(slug="gig")
    call_off(pool, ACTOR)
    Pool.objects.update(called_off_at=None)
    ask(pool, 1)
    assert audit() == [
        "gig: the pool and the ledger disagree on whether it is called off",
        "gig: 1 slots or places in line were given after the call-off",
        "gig: 1 claims are live although the call-off has ended",
    ]


def pause_and_close(pool):
    """A call-off from before it was a state."""
    now = timezone.now()
    change_pool(pool, ADMIN, paused=True, closes_at=min(now, fresh(pool).closes_at or now))
    for claim in pool.claims.filter(state__in=Claim.LIVE):
        release(claim, ADMIN, "called_off")


def changing(**fields):
    return lambda pool: change_pool(pool, ADMIN, **fields)


def close(pool):
    change_pool(pool, ADMIN, closes_at=timezone.now().replace(microsecond=0))


def claim(pool):
    claims_of(pool, 1)


pause, resume = changing(paused=True), changing(paused=False)


@pytest.mark.usefixtures("audited")
@pytest.mark.parametrize(
    ("steps", "called_off"),
    [
        ([pause_and_close], True),
        ([pause, pause_and_close], True),
        ([claim, close, pause_and_close], True),
        ([claim, pause_and_close, resume], True),
        ([pause_and_close, changing(closes_at=timezone.now() + DAY)], True),
        ([claim, pause, close], False),
        ([close, pause], False),
        ([claim, pause_and_close, resume, changing(closes_at=None)], False),
        ([pause_and_close, lambda pool: grant(pool, "tg:2", ADMIN)], False),
    ],
)
def test_earlier_call_offs_are_told_from_paused_and_closed_pools(steps, called_off):
    pool = make_pool()
    for step in steps:
        step(pool)
    migration = import_module("pools.migrations.0003_find_call_offs")
    migration.mark(apps, SimpleNamespace(connection=connection))
    assert bool(fresh(pool).called_off_at) == called_off
