import io

import pytest
from django.core.management import call_command

from pools.actions import calling_off, running
from pools.claiming import collect
from pools.codes.files import read_codes
from pools.errors import Refused
from pools.kit.sql import CHUNK
from pools.operating import release
from pools.stock import Added, add_codes, withdraw_unused
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, make_pool, pay

pytestmark = pytest.mark.usefixtures("audited")

TWO_STATEMENTS = [f"K{number}" for number in range(CHUNK + 5)]


def values(pool):
    return list(pool.codes.order_by("pk").values_list("value", flat=True))


def test_a_file_as_people_save_it_adds_its_codes_once():
    pool = make_pool(0)
    file = read_codes(b"\xef\xbb\xbfcode\r\n00123\r\n AB-1 \r\n\r\nAB-1\r\n")
    assert (add_codes(pool, file.codes, ACTOR), file.duplicates) == (Added(2, 0, 0), 1)
    assert add_codes(pool, file.codes, ACTOR) == Added(0, 2, 0)
    assert (values(pool), counts(pool)) == (["00123", "AB-1"], (2, 2))


def test_a_code_of_another_pool_is_left_out_unless_it_is_meant():
    make_pool(slug="other", codes=["A", "B"])
    pool = make_pool(codes=["C"])
    assert add_codes(pool, ["C", "B", "b", "b"], ACTOR) == Added(1, 2, 1)
    assert values(pool) == ["C", "b"]
    assert add_codes(pool, ["B"], ACTOR, allow_shared=True) == Added(1, 0, 1)
    assert add_codes(pool, ["B"], ACTOR) == Added(0, 1, 0)


def test_codes_that_another_pool_can_no_longer_give_may_move():
    withdraw_unused(make_pool(slug="emptied", codes=["A"]), ACTOR)
    abandoned = make_pool(slug="abandoned", codes=["SEEN", "B"])
    collect([ask(abandoned, 1).claim])
    running.finish(calling_off.start(abandoned, ACTOR))
    assert add_codes(make_pool(0), ["A", "B", "SEEN"], ACTOR) == Added(2, 0, 1)


def test_the_command_leaves_out_a_shared_code_and_names_the_flag(tmp_path):
    make_pool(slug="other", codes=["AB-1"])
    pool = make_pool(0)
    (file := tmp_path / "keys.txt").write_text("AB-1\nAB-2\n")
    call_command("importcodes", "drop", file, stdout=(out := io.StringIO()))
    assert out.getvalue().startswith("1 added, 0 duplicate")
    assert ("--allow-shared" in out.getvalue(), values(pool)) == (True, ["AB-2"])
    call_command("importcodes", "drop", file, "--allow-shared", stdout=out)
    assert values(pool) == ["AB-2", "AB-1"]


def test_a_dry_run_reports_the_same_and_adds_nothing():
    pool = make_pool(0)
    assert add_codes(pool, ["A", "A"], ACTOR, dry_run=True) == Added(1, 1, 0)
    assert (values(pool), counts(pool), fresh(pool).uses_codes) == ([], (0, 0), False)


def test_an_import_that_is_interrupted_adds_nothing_and_can_be_repeated():
    def interrupt(count):
        assert pool.codes.count() == count
        raise KeyboardInterrupt

    pool = make_pool(0)
    with pytest.raises(KeyboardInterrupt):
        add_codes(pool, TWO_STATEMENTS, ACTOR, advance=interrupt)
    assert (values(pool), counts(pool)) == ([], (0, 0))
    progress = []
    add_codes(pool, TWO_STATEMENTS, ACTOR, advance=progress.append)
    assert (values(pool), progress) == (TWO_STATEMENTS, [CHUNK, 5])


def test_plain_slots_and_codes_do_not_mix():
    with pytest.raises(Refused, match="3 plain slots"):
        add_codes(make_pool(3), ["A"], ACTOR)


def test_importing_a_revealed_code_again_does_not_restock_it():
    pool = make_pool(codes=["A"])
    claim = ask(pool, 1).claim
    collect([claim])
    release(claim, ACTOR)
    assert (add_codes(pool, ["A"], ACTOR), counts(pool)) == (Added(0, 1, 0), (0, 0))


def test_withdrawing_leaves_the_codes_of_winners_and_of_holds():
    pool = make_pool(codes=TWO_STATEMENTS, price_stars=5)
    first, hold = claims_of(pool, 1, 2)
    pay(first)
    assert [withdraw_unused(pool, ACTOR) for _ in range(2)] == [CHUNK + 3, 0]
    assert (pay(hold, "b").claim.code.value, counts(pool)) == ("K1", (2, 0))


def test_withdrawing_leaves_plain_slots():
    pool = make_pool(3)
    assert (withdraw_unused(pool, ACTOR), counts(pool)) == (0, (3, 3))
