import json

import pytest
from django.core.management import CommandError

from pools.audit import audit
from pools.lineups.changing import find_lineup
from tests.door.test_passes import run
from tests.lineups.rig import claim, has, lineup_of, live
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import make_pool


@pytest.fixture(autouse=True)
def sound(db):
    yield
    assert audit() == []


def test_gathering_by_command_reports_who_is_over_the_limit():
    for slug in ("a", "b", "c", "ticket"):
        make_pool(3, slug)
    claim(1, "a"), claim(1, "b")
    said = run("createlineup", "keys", "--pool", "a", "--pool", "b", "--capacity", "4")
    assert said.startswith("Created keys: 2 of 4 taken, in 2 options. The limit is 1 a person.")
    assert said.endswith("keep their slots: 1.\ntg:1: a, b\n")
    assert (claim(2, "a"), claim(2, "b"), len(has(1))) == ("granted", "at_limit", 2)

    changes = ["--add=c", "--remove=a", "--capacity=none", "--limit=2", "--requires=ticket"]
    assert "1 of 6 taken" in run("changelineup", "keys", *changes)
    assert claim(3, "c") == "needs_slot"
    assert "need a slot" not in run("changelineup", "keys", "--requires=none")
    assert "Lineup keys: 1 of 6 taken, in 2 options" in run("status")
    assert json.loads(run("status", "--json"))["lineups"] == [
        {"slug": "keys", "capacity": 6, "taken": 1}
    ]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("createlineup new --pool nowhere", "no pool named nowhere"),
        ("createlineup new --pool a", "a is an option of keys"),
        ("createlineup free --pool free", "already exists"),
        ("createlineup new --pool free --limit 0", "greater than or equal to 1"),
        ("createlineup new --pool free --capacity many", "a number of seats"),
        ("changelineup keys --remove free", "no option of keys"),
        ("changelineup keys --requires a", "a slot in itself"),
    ],
)
def test_a_command_names_what_is_wrong(arguments, why):
    lineup_of("keys", "ab"), make_pool(1, "free")
    with pytest.raises(CommandError, match=why):
        run(*arguments.split())


def test_the_api_makes_reads_and_changes_a_lineup():
    api = Caller("shop")
    for slug in ("a", "b", "ticket"):
        make_pool(3, slug)
    claim(1, "a"), claim(1, "b")
    made = api.post("lineups/", {"slug": "keys", "options": ["a", "b"], "capacity": 5})
    shown = made.json()
    assert (made.status_code, shown["remaining"], shown["requires"]) == (201, 3, None)
    assert (shown["options"], shown["over_the_limit"]) == (["a", "b"], ["tg:1"])
    assert api.get("lineups/").json()["results"] == [api.get("lineups/keys/").json()] == [shown]

    changes = {"remove": ["b"], "requires": "ticket", "capacity": None}
    shown = api.send("PATCH", "lineups/keys/", changes).json()
    assert (shown["options"], shown["requires"], shown["capacity"]) == (["a"], "ticket", None)
    error_of(api.claim("bo", "a"), 409, "needs_slot")
    for bad in ({"add": ["nowhere"]}, {"capacity": 0}, {"requires": "a"}, {"slug": "x"}):
        error_of(api.send("PATCH", "lineups/keys/", bad), 400, "invalid")
    error_of(api.get("lineups/nowhere/"), 404, "not_found")
    assert find_lineup("keys").limit == 1


def test_the_api_switches_or_leaves_the_old_claim():
    lineup_of("keys", "abc", {"waitlist": True}), make_pool(1, "other")
    api = Caller("shop")
    claim(1, "a"), claim(2, "c")
    route = f"claims/{live(1, 'a').pk}/switch/"
    assert api.post(route, {"pool": "c"}).status_code == 409
    error_of(api.post(route, {"pool": "other"}), 409, "not_an_option")
    error_of(api.post(route, {"pool": "nowhere"}), 400, "invalid")
    assert has(1) == {"a": "granted"}
    assert claim(1, "c") == "waiting"
    assert api.post(route, {"pool": "c"}).status_code == 409
    new = api.post(route, {"pool": "b"})
    assert (new.status_code, new.json()["pool"], has(1)) == (
        200,
        "b",
        {"b": "granted", "c": "waiting"},
    )
    assert api.post(route, {"pool": "b"}).json()["id"] == new.json()["id"]
