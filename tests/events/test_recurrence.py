from datetime import datetime, timedelta
from itertools import islice

import pytest
from django.core.exceptions import ValidationError

from pools.errors import Refused
from pools.events import recurrence, series
from pools.events.times import times_at
from tests.events.conftest import BERLIN, berlin, event
from tests.pools.rig import ACTOR

TUESDAY = datetime.fromisoformat("2027-03-23T19:00")


@pytest.mark.parametrize(
    ("typed", "days", "words"),
    [
        (" rrule:freq=weekly; ", "03-30 04-06 04-13", "Every week"),
        ("FREQ=WEEKLY;COUNT=3", "03-30 04-06", "Every week, 3 times"),
        ("FREQ=WEEKLY;UNTIL=20270406", "03-30 04-06", "Every week, until 2027-04-06"),
        ("FREQ=WEEKLY;UNTIL=20270406T170000Z", "03-30 04-06", "Every week, until 2027-04-06"),
        ("FREQ=WEEKLY;UNTIL=20270406T165959Z", "03-30", "Every week, until 2027-04-06"),
        ("FREQ=WEEKLY;BYDAY=TH;COUNT=2", "03-25", "Every week, on Thursday, 2 times"),
        ("FREQ=MONTHLY;BYDAY=-1TU", "03-30 04-27 05-25", "Every month, on the last Tuesday"),
    ],
)
def test_a_rule_gives(typed, days, words):
    rule = recurrence.read(typed)
    later = islice(recurrence.occurrences(rule, TUESDAY, BERLIN), 1, 4)
    assert [f"{at:%m-%d %H}" for at in later] == [f"{day} 19" for day in days.split()]
    assert recurrence.in_words(rule) == words


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("weekly", "FREQ must be one of"),
        ("FREQ=SECONDLY", "FREQ must be one of"),
        ("FREQ=WEEKLY;INTERVAL=0", "INTERVAL must be a number"),
        ("FREQ=WEEKLY;COUNT=1", "no date after the first"),
        ("FREQ=WEEKLY;UNTIL=20200101", "no date after the first"),
        ("FREQ=WEEKLY;UNTIL=2027-05-01", "UNTIL must be a day"),
        ("FREQ=WEEKLY;UNTIL=20271341", "UNTIL must be a day"),
        ("FREQ=WEEKLY;COUNT=2;UNTIL=20280101", "not both"),
        ("FREQ=WEEKLY;FREQ=DAILY", "each part once"),
        ("FREQ=WEEKLY;BYDAY=XX", "BYDAY"),
        ("FREQ=MONTHLY;BYDAY=1MO,20MO", "BYDAY must be from 1 to 5"),
        ("FREQ=DAILY;BYHOUR=" + "9" * 30, "BYHOUR must be from 0 to 23"),
        ("FREQ=WEEKLY;BYDAY=1TU", "BYDAY, as in 1TU, does not go with FREQ=WEEKLY"),
        ("FREQ=DAILY;BYDAY=MO,-1TU", "BYDAY, as in -1TU, does not go with FREQ=DAILY"),
        ("FREQ=YEARLY;BYWEEKNO=20;BYDAY=1TU", "does not go with BYWEEKNO"),
        ("FREQ=MONTHLY;BYSETPOS=1", "BYSETPOS needs another BY part"),
        ("FREQ=YEARLY;BYMONTH=-1", "BYMONTH must be from 1 to 12"),
        ("FREQ=WEEKLY;WKST=1", "WKST must be one of"),
        ("FREQ=DAILY;BYMONTH=13", "BYMONTH must be from 1 to 12"),
        ("FREQ=MINUTELY;BYSETPOS=2", "BYSETPOS does not go with FREQ=MINUTELY"),
        ("FREQ=YEARLY;INTERVAL=9;BYMONTH=2;BYMONTHDAY=30", "no date after the first"),
        ("DTSTART:20270323T190000\nRRULE:FREQ=WEEKLY", "Leave DTSTART out"),
        ("FREQ=WEEKLY;BYDAY=" + "MO," * 9999, "more than 200 characters"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_rule_is_refused_with_its_cause(march, typed, cause):
    with pytest.raises(ValidationError, match=cause):
        series.repeat(event(), typed, ACTOR)


@pytest.mark.parametrize(
    ("rule", "days"),
    [
        ("FREQ=MONTHLY;BYDAY=1TU,FR", "2027-03-26 2027-04-02 2027-04-06 2027-04-09"),
        ("FREQ=MONTHLY;BYDAY=-1TU,FR;BYSETPOS=-1", "2027-03-30 2027-04-30 2027-05-28 2027-06-29"),
        ("FREQ=YEARLY;BYDAY=14MO,SU", "2027-03-28 2027-04-04 2027-04-05 2027-04-11"),
        ("FREQ=YEARLY;BYWEEKNO=20", "2027-05-18 2028-05-16 2029-05-15 2030-05-14"),
    ],
)
def test_the_dates_are_those_of_rfc_5545(rule, days):
    later = islice(recurrence.occurrences(recurrence.read(rule), TUESDAY, BERLIN), 1, 5)
    assert [f"{at:%Y-%m-%d}" for at in later] == days.split()


@pytest.mark.parametrize(
    ("rule", "new", "moved"),
    [
        ("FREQ=WEEKLY", "03-25T20:00", "FREQ=WEEKLY"),
        ("FREQ=WEEKLY;BYDAY=TU,TH", "03-24T19:00", "FREQ=WEEKLY;BYDAY=WE,FR"),
        ("FREQ=WEEKLY;BYDAY=TU,TH", "03-25T19:00", "FREQ=WEEKLY;BYDAY=TU,TH"),
        (
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU",
            "03-24T19:00",
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=WE,MO;WKST=TU",
        ),
        ("FREQ=MONTHLY;BYDAY=4TU;COUNT=6", "03-18T19:00", "FREQ=MONTHLY;BYDAY=3TH;COUNT=6"),
        ("FREQ=MONTHLY;BYMONTHDAY=23", "03-25T19:00", "FREQ=MONTHLY;BYMONTHDAY=25"),
        ("FREQ=YEARLY;BYMONTH=3;BYDAY=4TU", "04-02T19:00", "FREQ=YEARLY;BYMONTH=4;BYDAY=1FR"),
        ("FREQ=DAILY;BYHOUR=19,21", "03-23T18:30", "FREQ=DAILY;BYHOUR=18,20"),
    ],
)
def test_a_rule_follows_its_dates(rule, new, moved):
    assert recurrence.moved(rule, TUESDAY, datetime.fromisoformat(f"2027-{new}")) == moved


def test_a_rule_that_cannot_follow_says_so():
    with pytest.raises(Refused, match="BYMONTHDAY=9,23 cannot follow to 2027-03-25"):
        recurrence.moved("FREQ=MONTHLY;BYMONTHDAY=9,23", TUESDAY, TUESDAY + timedelta(2))


@pytest.mark.parametrize(("day", "rule"), [(0, "4TU"), (7, "-1TU"), (-21, "1TU")])
def test_the_same_weekday(day, rule):
    assert recurrence.on_the_same_weekday(TUESDAY + timedelta(day)) == f"FREQ=MONTHLY;BYDAY={rule}"


@pytest.mark.parametrize(
    ("day", "start", "minutes"), [("03-28", "01:30", 30), ("10-31", "00:30", 90)]
)
def test_a_skipped_or_repeated_hour_still_gives_a_start_before_its_end(day, start, minutes):
    at = datetime.fromisoformat(f"2027-{day}T02:30")
    times = times_at(at, {"starts_at": 0, "ends_at": 1800, "opens_at": None}, BERLIN)
    assert f"{times['starts_at']:%H:%M %Z}" == f"{start} UTC"
    assert times["ends_at"] - times["starts_at"] == timedelta(minutes=minutes)
    assert times["starts_at"] == berlin(f"{day} 02:30") and "opens_at" not in times


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=MINUTELY;INTERVAL=470",
        "FREQ=HOURLY;INTERVAL=7",
        "FREQ=DAILY;INTERVAL=3;BYMONTH=3,4,5",
        "FREQ=DAILY;BYDAY=MO,TU;BYHOUR=9,19,21;BYMINUTE=0,30;BYSETPOS=1,3,6",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TU,SU;WKST=SU",
        "FREQ=WEEKLY;INTERVAL=3;BYDAY=MO;BYHOUR=8,20",
        "FREQ=DAILY;COUNT=40",
        "FREQ=MONTHLY;BYDAY=-1TU",
    ],
)
def test_a_rule_gives_the_same_times_without_replaying_the_past(rule):
    every = list(islice(recurrence.occurrences(rule, TUESDAY, BERLIN), 60))
    for since in [*every[:45:4], *(at + timedelta(hours=5) for at in every[:45:4])]:
        wanted = [at for at in every if at >= since][:6]
        given = recurrence.occurrences(rule, TUESDAY, BERLIN, 0, since)
        assert list(islice(filter(since.__le__, given), 6)) == wanted


def test_the_past_of_a_frequent_rule_is_passed_over():
    since = TUESDAY + timedelta(days=365)
    assert since in islice(recurrence.occurrences("FREQ=HOURLY", TUESDAY, BERLIN, 0, since), 3)
