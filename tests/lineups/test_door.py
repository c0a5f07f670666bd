"""One door and one export for all the options of a lineup."""

import csv
import json
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from pools.audit import audit
from pools.door.passes import pass_of
from pools.lifecycle import change_pool, find_pool
from tests.config.accounts import logged_in, read
from tests.door.conftest import doorkeeper, guest, make_event
from tests.door.test_passes import run
from tests.lineups.rig import ACTOR, lineup_of
from tests.pools.api.caller import Caller, error_of

DOOR = "/admin/door/conf/"


@pytest.fixture
def conf(db):
    start = timezone.now() + timedelta(days=9)
    yield lineup_of("conf", ["early", "regular"], {"capacity": 5, "starts_at": start})
    assert audit() == []


@pytest.fixture
def mia(conf):
    return guest(find_pool("early"), 1, "Mia")


def test_the_door_takes_any_options_pass_and_names_it(conf, mia):
    omar = guest(find_pool("regular"), 2, "Omar")
    dora = doorkeeper("dora", conf)
    assert dora.get("/admin/door/").url == DOOR
    assert "All options" in read(dora, DOOR)
    for claim in (mia, omar):
        verdict = dora.post(f"{DOOR}scan/", {"text": pass_of(claim)}).text
        assert ("is-good" in verdict, f"<bdi>{claim.pool.title}</bdi>" in verdict) == (True, True)
    assert "<b>2</b> of 2 in" in verdict
    event = re.search(r'name="event" value="(\d+)"', verdict)[1]
    assert "<b>1</b> of 2 in" in dora.post(f"{DOOR}undo/", {"event": event}).text
    assert "regular" in dora.post(f"{DOOR}search/", {"text": "omar"}).text
    assert "is-good" in dora.post(f"{DOOR}admit/", {"claim": omar.pk}).text

    stranger = guest(make_event(), 3)
    assert "is-bad" in dora.post(f"{DOOR}scan/", {"text": pass_of(stranger)}).text
    assert dora.post(f"{DOOR}admit/", {"claim": stranger.pk}).status_code == 404
    assert dora.get("/admin/door/meetup/").status_code == 404


def test_an_options_own_door_points_to_the_lineups(conf, mia):
    dora = doorkeeper("dora", find_pool("regular"))
    verdict = dora.post("/admin/door/regular/scan/", {"text": pass_of(mia)}).text
    assert "It is for “early”. The door of “conf” takes both." in verdict
    assert dora.get(DOOR).status_code == 404


def test_the_commands_and_the_api_use_that_door(conf, mia):
    said = run("checkin", "conf", pass_of(mia))
    assert said == "Let in tg:1, a party of 1. Their option is early. In so far: 1 of 1.\n"
    run("checkin", "conf", pass_of(mia), "--undo")
    api, body = Caller("gate"), {"pass": pass_of(mia)}
    assert api.post("lineups/conf/checkins/", body).json()["pool"] == "early"
    error_of(api.post("lineups/conf/checkins/", body), 409, "already_in")
    assert api.get("lineups/conf/checkins/").json() == {"checked_in": 1, "expected": 1}

    logged_in("dora", "Door")
    assert [run("doorkeepers", "conf", "--add", "dora") for _ in range(2)] == ["dora\n"] * 2
    assert run("doorkeepers", "conf", "--remove", "dora") == ""
    assert not User.objects.get(username="dora").doors.exists()


def test_one_export_has_every_option_and_all_their_questions(conf, mia):
    guest(change_pool(find_pool("regular"), ACTOR, questions=[{"text": "Size"}]), 2, "Omar")
    rows = list(csv.DictReader(run("exportclaims", "conf").removeprefix("\ufeff").splitlines()))
    assert [(row["option"], row["name"], row["answers: Size"]) for row in rows] == [
        ("early", "Mia", ""),
        ("regular", "Omar", ""),
    ]
    path = f"/admin/pools/lineup/{conf.pk}/export/claims.json"
    shown = json.loads(logged_in("vic", "Viewer").get(path).getvalue())
    assert [(row["option"], row["pass"]) for row in shown] == [("early", None), ("regular", None)]
