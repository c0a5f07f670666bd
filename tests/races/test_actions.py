from functools import partial

import pytest

from pools.actions import calling_off, releasing, running
from pools.audit import audit
from pools.codes import importing
from pools.exports.files import claims_json
from pools.models import Claim, Code
from pools.operating import release
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, make_pool, pay

pytestmark = pytest.mark.postgresql


def test_many_workers_end_each_claim_of_a_call_off_once(race, monkeypatch):
    monkeypatch.setattr(releasing, "CLAIMS_A_STEP", 2)
    pool = make_pool(20, price_stars=5)
    holds = claims_of(pool, *range(1, 21))
    for hold in holds:
        pay(hold, str(hold.pk))
    action = calling_off.start(pool, ACTOR)
    by_hand = partial(release, holds[-1], ACTOR)
    race(*[running.work_a_while] * 4, partial(running.finish, action), by_hand)
    kinds = [pool.events.filter(kind=kind).count() for kind in ("released", "refund_owed")]
    assert (kinds, fresh(action).state, audit()) == ([20, 20], "done", [])


def test_claims_that_race_with_an_import_win_only_after_its_end(race, monkeypatch):
    monkeypatch.setattr(importing, "CODES_A_STEP", 2)
    pool = make_pool(codes=["taken"], waitlist=True)
    before = ask(pool, 99).claim
    action = importing.start(pool, [f"K{number}" for number in range(12)], ACTOR)
    claims = [partial(ask, pool, number) for number in range(1, 20)]
    race(partial(running.finish, action), running.work_a_while, *claims)
    first_win = pool.events.filter(kind="granted").exclude(claim=before).earliest("pk")
    assert pool.events.filter(kind="resized").latest("pk").pk < first_win.pk
    assert (counts(pool), audit()) == ((13, 0), [])


def test_no_code_that_an_export_shows_returns_to_stock_in_a_race(race):
    pool = make_pool(codes=[f"K{number}" for number in range(30)])

    def export():
        return "".join(claims_json(pool, with_codes=True))

    for first in range(1, 31, 5):
        claims = claims_of(pool, *range(first, first + 5))
        shown = race(export, *[partial(release, claim, ACTOR) for claim in claims])[0]
        stock = Code.objects.filter(state="stock").values_list("value", flat=True)
        assert [value for value in stock if f'"{value}"' in shown] == []
    assert (Claim.objects.filter(state="released").count(), audit()) == (30, [])
