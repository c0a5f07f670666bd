"""An event of several days, at whose door each pass works once a day."""

import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import CommandError

from pools import operating
from pools.audit import audit
from pools.door.attendance import counts_by_day
from pools.door.checkins import Verdict, check_in, undo
from pools.door.days import days_of
from pools.door.passes import pass_of
from pools.errors import Refusal, Refused
from pools.exports import files as exports
from pools.lifecycle import change_pool
from pools.models import Pool
from tests.config.accounts import logged_in, read
from tests.door.conftest import doorkeeper, guest, make_event
from tests.door.test_passes import exported, run
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, cancel, fresh

ZONE = "Europe/Berlin"


def march(text):
    """The clocks go forward in the night before the 28th."""
    return datetime.fromisoformat(f"2027-03-{text}").replace(tzinfo=ZoneInfo(ZONE))


@pytest.fixture
def clock(time_machine):
    def move(text):
        time_machine.move_to(march(text).timestamp())

    move("20 12:00")
    return move


@pytest.fixture
def fair(db, clock):
    times = {"starts_at": march("26 18:00"), "ends_at": march("29 03:00"), "time_zone": ZONE}
    yield make_event(daily_entry=True, max_party=3, **times)
    assert audit() == []


def by_day(pool):
    return list(counts_by_day(fresh(pool)).values())


@pytest.mark.parametrize(
    ("start", "end", "moments"),
    [
        ("26 18:00", "29 03:00", {"01 12:00": 26, "27 05:59": 26, "27 06:00": 27, "30 12:00": 28}),
        ("26 18:00", "29 03:00", {"28 05:59": 27, "28 06:00": 28, "29 02:00": 28}),
        ("26 00:00", "29 00:00", {"26 00:30": 26, "27 01:00": 26, "28 23:00": 28}),
        ("26 05:00", "28 09:00", {"26 04:30": 26, "27 01:00": 26, "27 04:30": 27}),
        ("26 00:30", "28 05:00", {"25 23:45": 26, "26 04:00": 26, "26 23:45": 27}),
    ],
)
def test_a_night_belongs_to_the_day_on_which_it_began(start, end, moments):
    days = days_of(
        Pool(daily_entry=True, starts_at=march(start), ends_at=march(end), time_zone=ZONE)
    )
    assert [day.day for day in days.all()] == [26, 27, 28]
    assert {text: days.at(march(text)).day for text in moments} == moments


def test_one_night_is_one_day():
    night = {"starts_at": march("26 22:00"), "ends_at": march("27 06:00"), "time_zone": ZONE}
    assert days_of(Pool(daily_entry=True, **night)) is None


def test_a_pass_works_once_a_day_and_the_counts_and_the_export_say_so(fair, clock):
    ann, bo, _ = (guest(fair, number) for number in (1, 2, 3))
    operating.resize_party(bo, 3, ACTOR)
    scans = [("26 19:00", ann), ("27 01:00", ann), ("27 01:00", bo), ("28 10:00", ann)]
    verdicts = []
    for moment, claim in scans:
        clock(moment)
        verdicts.append(check_in(claim, ACTOR).verdict.value)
    assert (verdicts, by_day(fair)) == (
        ["admitted", "already_in", "admitted", "admitted"],
        [4, 0, 1],
    )
    reasons = fair.events.filter(kind="checked_in").order_by("pk").values_list("reason", flat=True)
    assert list(reasons) == ["list 2027-03-26", "list 2027-03-26", "list 2027-03-28"]

    clock("29 12:00")
    operating.erase(ann.holder, ACTOR)
    assert check_in(ann, ACTOR).verdict == Verdict.ALREADY_IN
    assert [(list(row["days"]), row["came"]) for row in exported(fair)] == [
        (["2027-03-26", "2027-03-28"], True),
        (["2027-03-26"], True),
        ([], False),
    ]
    row = next(csv.DictReader(exports.claims_csv(fresh(fair), with_codes=False)))
    cells = [row[f"day: 2027-03-{day}"][:16] for day in (26, 27, 28)]
    assert cells == ["2027-03-26 19:00", "", "2027-03-28 10:00"]
    page = read(logged_in("olga", "Operator"), f"/admin/pools/pool/{fair.pk}/attendance/")
    assert "Fri 26 Mar:&nbsp;<b>4</b>" in page


def test_an_undo_leaves_earlier_days_alone(fair, clock):
    claim = guest(fair, 1)
    clock("26 19:00")
    friday = check_in(claim, ACTOR).check_in
    clock("27 19:00")
    assert not undo(claim, ACTOR)
    saturday = check_in(claim, ACTOR).check_in
    with pytest.raises(Refused):
        undo(claim, ACTOR, friday.pk)
    assert [undo(claim, ACTOR, saturday.pk), undo(claim, ACTOR, saturday.pk)] == [True, False]
    assert (fresh(claim).checked_in_at, by_day(fair)) == (friday.at, [1, 0, 0])
    assert cancel(fair, 1).refusal == Refusal.CHECKED_IN
    assert check_in(claim, ACTOR).verdict == Verdict.ADMITTED


def test_it_can_be_switched_on_and_off_during_the_event(fair, clock):
    claim = guest(change_pool(fair, ACTOR, daily_entry=False), 1)
    clock("26 19:00")
    check_in(claim, ACTOR)
    clock("27 19:00")
    assert check_in(claim, ACTOR).verdict == Verdict.ALREADY_IN
    change_pool(fair, ACTOR, daily_entry=True)
    assert (check_in(claim, ACTOR).verdict, by_day(fair)) == (Verdict.ADMITTED, [1, 1, 0])
    change_pool(fair, ACTOR, daily_entry=False)
    assert undo(claim, ACTOR)
    assert check_in(claim, ACTOR).verdict == Verdict.ADMITTED


def test_the_audit_finds_a_second_entry_on_one_day(fair, clock):
    twin = check_in(guest(fair, 1), ACTOR).check_in
    twin.pk = None
    twin.save()
    assert audit() == ["meetup: 1 check-ins let in someone who was already in"]
    fair.events.filter(pk=twin.pk).delete()


def test_the_command_the_api_and_the_page_go_by_the_day(fair, clock):
    text, api = pass_of(claim := guest(fair, 1, "Mia")), Caller("gate")
    clock("26 19:00")
    assert run("checkin", "meetup", text).endswith("In on 2027-03-26: 1 of 1.\n")
    with pytest.raises(CommandError, match="first let in today at"):
        run("checkin", "meetup", text)
    clock("27 19:00")
    assert "not checked in today" in run("checkin", "meetup", text, "--undo")
    door = doorkeeper("dora", fair)
    assert "<b>0</b> of 1 in<small>Sat 27 Mar" in read(door, "/admin/door/meetup/count/")
    assert "Let in</button>" in door.post("/admin/door/meetup/search/", {"text": "mia"}).text

    assert api.post("pools/meetup/checkins/", {"pass": text}).status_code == 201
    error_of(api.post("pools/meetup/checkins/", {"pass": text}), 409, "already_in")
    counts = api.get("pools/meetup/checkins/").json()
    assert (counts["checked_in"], counts["today"]) == (1, "2027-03-27")
    assert [day["checked_in"] for day in counts["days"]] == [1, 1, 0]
    for _ in range(2):
        api.send("DELETE", f"claims/{claim.pk}/checkin/")
    assert by_day(fair) == [1, 0, 0]
    last = api.get("pools/meetup/ledger/").json()["results"][-1]
    assert (last["kind"], last["reason"]) == ("check_in_undone", "2027-03-27")


def test_the_card_and_the_picture_say_that_the_pass_works_daily(dibs):
    start = datetime.now(ZoneInfo(ZONE)) + timedelta(days=30)
    make_event(daily_entry=True, starts_at=start, ends_at=start + timedelta(days=2))
    mia = dibs.telegram.person(7, "Mia")
    assert "good once a day" in dibs.say(mia, "/claim meetup")[0]["text"]
    assert "It works once a day" in dibs.say(mia, "/pass")[0]["caption"]
