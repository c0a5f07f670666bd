"""Codes that belong to one named prize of a giveaway."""

import pytest

from pools.audit import audit
from pools.codes import importing
from pools.codes.restoring import doubt_codes
from pools.draws import results
from pools.errors import Refused
from pools.exports.files import unused_codes_csv
from pools.lifecycle import change_pool
from pools.operating import release, replace_code
from pools.stock import add_codes, restock, withdraw_unused
from tests.codes.test_import import confirm, preview
from tests.config.accounts import read
from tests.door.test_passes import exported, run
from tests.draws.rules.conftest import beacon as beacon
from tests.draws.rules.rig import giveaway, seal, work
from tests.pools.admin.conftest import ann as ann
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, fresh, make_pool

PRIZES = [{"name": "Console", "count": 1}, {"name": "Game", "count": 2}]


@pytest.fixture
def pool(db):
    yield change_pool(giveaway(3), ACTOR, prizes=PRIZES)
    assert audit() == []


def ranks(pool):
    return dict(pool.codes.values_list("value", "prize"))


def winners(pool):
    return [claim.code and claim.code.value for claim in results.winners(fresh(pool))]


def test_without_a_rank_codes_are_dealt_best_first_across_the_steps_of_an_import(
    pool, tmp_path, monkeypatch
):
    monkeypatch.setattr(importing, "CODES_A_STEP", 2)
    (file := tmp_path / "keys.txt").write_text("K-1\nK-2\nK-3\nK-4\n")
    for flags in (["--dry-run"], []):
        assert "For “Console”: 1.\nFor “Game”: 3." in run("importcodes", "drop", file, *flags)
    assert (ranks(pool), fresh(pool).capacity) == ({"K-1": 1, "K-2": 2, "K-3": 2, "K-4": 2}, 3)
    assert "".join(unused_codes_csv(pool)).split()[1:3] == ["K-1,Console", "K-2,Game"]
    assert (withdraw_unused(pool, ACTOR), fresh(pool).capacity) == (4, 3)


def test_the_admin_the_command_and_the_api_name_the_prize(ann, pool, tmp_path):
    assert "prize" in preview(ann, pool, pasted="A-1").context["form"].errors
    said = confirm(ann, pool, preview(ann, pool, pasted="A-1", prize=2))
    assert said == "Codes added: 1. For “Game”: 1."
    (file := tmp_path / "keys.txt").write_text("B-1\n")
    run("importcodes", "drop", file, "--prize=2")
    api = Caller("shop")
    api.post("pools/drop/codes/", {"codes": ["C-1", "C-2"], "prize": 1})
    error_of(api.post("pools/drop/codes/", {"codes": ["D-1"], "prize": 3}), 409, "refused")
    assert ranks(pool) == {"A-1": 2, "B-1": 2, "C-1": 1, "C-2": 1}
    assert "for <bdi>Game</bdi>" in read(ann, "/admin/pools/code/")
    with pytest.raises(Refused, match="no named prize"):
        add_codes(make_pool(0, "plain"), ["E-1"], ACTOR, prize=1)


def test_codes_follow_their_prize_through_the_draw(pool, beacon, clock):
    add_codes(pool, ["A", "B", "C"], ACTOR, prize=2)
    seal(pool)
    work(clock)
    assert winners(pool) == [None, "A", "B"]
    with pytest.raises(Refused, match="only a prize that had codes"):
        add_codes(pool, ["X"], ACTOR, prize=1)

    _, second, third = results.winners(fresh(pool))
    replace_code(second, ACTOR)
    with pytest.raises(Refused, match="No spare code"):
        replace_code(third, ACTOR)
    rows = sorted(
        (r["place"], r["prize"], r["code"], r["chances"]) for r in exported(pool) if r["place"]
    )
    assert rows == [(1, "Console", None, 1), (2, "Game", "C", 1), (3, "Game", "B", 1)]

    # The export has shown B, so the reserve must wait for another code.
    release(third, ACTOR)
    work(clock)
    assert (winners(pool), fresh(pool).capacity) == ([None, "C"], 3)
    restock(pool, ["A"], ACTOR)
    work(clock)
    assert winners(pool) == [None, "C", "A"]


def test_a_code_that_is_set_aside_for_an_offer_is_not_unused(pool, beacon, clock):
    change_pool(pool, ACTOR, collect_seconds=3600)
    add_codes(pool, ["A", "B", "C"], ACTOR, prize=2)
    seal(pool)
    work(clock)
    assert "".join(unused_codes_csv(fresh(pool))).split()[1:] == ["C,Game"]
    doubt_codes(pool, ACTOR)
    assert (fresh(pool).stock_in_doubt, withdraw_unused(pool, ACTOR)) == (True, 3)
