import pytest
from django.core.management import CommandError

from pools.lifecycle import find_pool
from pools.models import Pool
from tests.events.conftest import START, berlin, entries, event, run
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import claims_of, fresh

PLAN = {"starts_at": "2027-03-23T19:00", "ends_at": "2027-03-23T21:00", "place": "Library"}
STARTS = "--starts 2027-03-23T19:00"


@pytest.fixture
def api(march):
    return Caller("site")


def test_a_series_through_the_api(api):
    made = api.create("meetup", capacity=2, time_zone="Europe/Berlin", repeat="FREQ=WEEKLY", **PLAN)
    assert (made["starts_at"], made["series"]) == ("2027-03-23T18:00:00Z", "meetup")
    file = api.get("pools/meetup/calendar/")
    assert entries(file.content)[0].dtstart.value == START
    assert file["Content-Type"].startswith("text/calendar")

    shown = api.post("pools/meetup/series/skips/", {"day": "2027-04-06"}).json()
    assert (shown["next"], shown["repeat"]) == ("meetup", "FREQ=WEEKLY")
    assert shown["dates"][1:3] == [
        {"starts_at": "2027-03-30T17:00:00Z", "pool": "meetup-2027-03-30", "is_skipped": False},
        {"starts_at": "2027-04-06T17:00:00Z", "pool": None, "is_skipped": True},
    ]
    api.claim("ann", "meetup-2027-03-30")
    assert api.change("meetup", place="Park").status_code == 200
    preview = error_of(api.post("pools/meetup/series/pattern/", {}), 409, "unconfirmed")
    assert (
        "1 person in meetup-2027-03-30 will be told. Place: Library → Park." in preview["message"]
    )
    assert api.post("pools/meetup/series/pattern/", {"tell_holders": True}).status_code == 200
    assert api.pool("meetup-2027-03-30")["place"] == "Park"
    stopped = api.send("PATCH", "pools/meetup/series/", {"repeat": ""}).json()
    assert (stopped["repeat"], len(stopped["dates"])) == ("", 2)


def test_the_api_moves_an_event_only_after_its_preview(api):
    claims_of(pool := event(), 1, 2)
    preview = error_of(api.change("meetup", starts_at="2027-03-24T19:00"), 409, "unconfirmed")
    assert (
        "2 people in meetup will be told. Start: Tue 2027-03-23 19:00 CET → Wed"
        in preview["message"]
    )
    assert (fresh(pool).starts_at, fresh(pool).revision) == (START, 0)
    assert api.change("meetup", place=pool.place, capacity=3).status_code == 200
    moved = api.change("meetup", starts_at="2027-03-24T19:00", tell_holders=True).json()
    assert (moved["ends_at"], fresh(pool).revision) == ("2027-03-24T20:00:00Z", 1)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"ends_at": "2027-03-23T18:00"}, "ends_at"),
        ({"starts_at": "2027-03-28T02:30"}, "starts_at"),
        ({"starts_at": None, "ends_at": None, "place": ""}, "starts_at"),
        ({"opens_at": "2027-03-24T18:00"}, "opens_at"),
        ({"place": "a\nb"}, "place"),
        ({"place": "a" * 201}, "place"),
        ({"remind_seconds": [0]}, "remind_seconds"),
        ({"remind_seconds": [1, 2, 3, 4, 5, 6]}, "remind_seconds"),
        ({"remind_seconds": [10**20]}, "remind_seconds"),
    ],
)
def test_a_bad_change_is_refused_before_any_preview(api, changes, field):
    claims_of(event(), 1)
    assert list(error_of(api.change("meetup", **changes), 400, "invalid")["fields"]) == [field]


def test_a_drop_has_no_calendar_and_no_series(api):
    api.create()
    error_of(api.get("pools/seats/calendar/"), 404, "not_found")
    error_of(api.get("pools/seats/series/"), 404, "not_found")
    error_of(api.change(later=True, title="Seats"), 409, "refused")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--remind 60", "--remind needs --starts"),
        ("--repeat FREQ=DAILY", "--repeat needs --starts"),
        (f"{STARTS} --repeat daily", "FREQ must be one of"),
        (f"{STARTS} --remind -5", "from 1 second to 30 days"),
        (f"{STARTS} --draw --closes 2027-03-20T12:00", "--starts does not go with --draw"),
    ],
)
def test_createpool_refuses_and_makes_nothing(march, flags, cause):
    with pytest.raises(CommandError, match=cause):
        run("createpool", "meetup", "--capacity", "2", *flags.split())
    assert not Pool.objects.exists()


def test_changeevent_shows_who_would_be_told_and_then_changes_all_later_dates(march):
    event(remind_seconds=[60])
    run("series", "meetup", "--repeat", "FREQ=WEEKLY")
    claims_of(second := find_pool("meetup-2027-03-30"), 1)
    change = [
        "changeevent",
        "meetup",
        "--starts",
        "2027-03-23T20:00",
        "--clear",
        "remind",
        "--later",
    ]
    with pytest.raises(CommandError, match=r"1 person in meetup-2027-03-30 .* --tell-holders"):
        run(*change)
    assert find_pool("meetup").starts_at == START
    run(*change, "--tell-holders")
    assert (fresh(second).ends_at, fresh(second).remind_seconds) == (berlin("03-30 22:00"), [])
