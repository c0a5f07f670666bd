"""A series whose dates are the options of a lineup."""

from datetime import time
from itertools import islice

import pytest
from django.core.management import CommandError

from bot.operators.linking import invite
from pools.admin.display import page_of
from pools.events import recurrence, timeslots
from pools.models import Lineup, Pool
from tests.config.accounts import account, logged_in, read
from tests.events.conftest import BERLIN, run, starts, weekly
from tests.events.test_recurrence import TUESDAY
from tests.pools.admin.pages import Fields, fields, operate, submit, under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ask, claims_of
from tests.support.driver import buttons

ADD = "/admin/pools/pool/time-slots/"
HOURS = {"weekdays": ["MO", "TU", "WE", "TH", "FR"], "first": "15:00", "end": "19:00"}
LESSONS = {"title": "Lessons", "slug": "lessons", "time_zone": "Europe/Berlin", **HOURS}


def test_one_form_makes_them_and_people_pick_a_day_and_a_time(days, dibs, ada, ann, bob):
    assert ADD in read(ada, "/admin/pools/pool/")
    assert submit(ada, ADD, **LESSONS, days_ahead=7).url == page_of(Lineup.objects.get())
    page = read(ada, page_of(Lineup.objects.get()))
    assert "Every day from Monday to Friday, at 15:00, 16:00, 17:00 and 18:00" in page
    assert "Change the hours" in page
    assert starts() == [f"03-{d} {h}:00" for d in (15, 16, 17, 18, 19, 22) for h in range(15, 19)]

    def book(person, link, day, hour):
        (card,) = dibs.say(person, f"/start {link}")
        dibs.press(person, buttons(card)[day], card)
        card = person.messages[-1]
        assert f"2027, {hour} UTC+1\n1 of 1 left" in card["text"]
        dibs.press(person, next(data for text, data in buttons(card).items() if hour in text), card)
        return person.messages[-1]["text"]

    assert "Starts: 16 Mar 2027, 16:00" in book(ann, "lessons", "Tue, 16 Mar", "16:00")
    assert "Ends: 15 Mar 2027, 16:00" in book(bob, "lessons-slots", "Mon, 15 Mar", "15:00")
    assert "that is the limit" in book(ann, "lessons", "Wed, 17 Mar", "15:00")
    days.reach("03-16 00:00")
    assert "Starts: 23 Mar 2027, 18:00" in book(ann, "lessons", "Tue, 23 Mar", "18:00")
    assert Pool.objects.count() == Lineup.objects.get().options.count() == 28

    dibs.say(bob, f"/start {invite(account('olga', 'Operator'))}")
    (pools,) = dibs.say(bob, "/manage")
    assert list(buttons(pools)) == ["Lessons (lessons)"]
    dibs.press(bob, buttons(pools)["Lessons (lessons)"], pools)
    assert "Taken: 2 of 24" in bob.messages[-1]["text"]
    (which,) = dibs.say(bob, "/pause lessons")
    dibs.press(bob, buttons(which)["1/1 Lessons · 16 Mar, 16:00"], which)
    assert Pool.objects.get(paused=True).slug == "lessons-slots-2027-03-16-1600"


def test_new_hours_hold_for_those_that_are_yet_to_be_made(ada, reach):
    submit(ada, ADD, **LESSONS, days_ahead=1)
    path = under(first := Pool.objects.earliest("pk"), "do/change_hours/")
    assert {"first": "15:00", "end": "19:00", "minutes": "1 hour"}.items() <= fields(
        ada, path
    ).items()
    typed = {"weekdays": ["WE"], "first": "09:30", "end": "11:00", "minutes": 45}
    seen = Fields(ada.post(path, typed).text).values["seen"]
    said = operate(ada, first, "change_hours", **typed, seen=seen)
    assert said.startswith("Every week, on Wednesday, at 09:30 and 10:15, from 2027-03-17 on")
    reach("03-16 00:00")
    assert starts()[7:] == ["03-16 18:00", "03-17 09:30", "03-17 10:15"]
    last = Pool.objects.latest("pk")
    assert (last.ends_at - last.starts_at).seconds == 45 * 60


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"end": "15:30"}, "end"),
        ({"slug": "no spaces"}, "slug"),
        ({"slug": "meetup"}, "slug"),
        ({"first": "00:00", "end": "00:00", "minutes": 7}, "minutes"),
        ({"first_day": "9999-12-31"}, "first_day"),
    ],
)
def test_what_the_form_refuses(ada, typed, field):
    weekly()
    assert list(submit(ada, ADD, **LESSONS | typed).context["form"].errors) == [field]
    assert Pool.objects.count() == 2 and not Lineup.objects.exists()


def test_a_viewer_cannot_make_them(march):
    assert logged_in("vic", "Viewer").post(ADD, LESSONS).status_code == 403


@pytest.mark.parametrize(("first", "minutes"), [(time(9), 30), (time(9, 15), 20), (time(9), 50)])
def test_the_rule_gives_just_the_times_that_fit(first, minutes):
    times = timeslots.starts_between(first, time(17), minutes)
    rule = recurrence.read(recurrence.daily_at(["WE"], times))
    given = list(islice(recurrence.occurrences(rule, TUESDAY, BERLIN), 1, len(times) + 2))
    assert [at.time() for at in given] == [*times, first] and given[-1].day == 31
    assert recurrence.days_and_times(rule) == (["WE"], times)


def test_a_series_that_exists_is_offered_and_takes_no_seat_away(reach):
    first = weekly()
    for pool in Pool.objects.all():
        claims_of(pool, 1)
    said = run("series", "meetup", "--time-slots", "evenings", "--days-ahead", "22")
    assert "over the limit, and keep their seats: 1" in said and len(starts()) == 3
    reach("03-22 00:00")
    assert ask(Pool.objects.get(slug="meetup-2027-04-13"), 1).refusal == "at_limit"
    with pytest.raises(CommandError, match="offered in evenings already"):
        run("series", "meetup", "--time-slots", "other")

    api, path = Caller("site"), f"pools/{first.slug}/series/"
    shown = api.send("PATCH", path, {"lineup": "evenings", "days_ahead": 30}).json()
    assert (shown["lineup"], shown["days_ahead"], len(starts())) == ("evenings", 30, 5)
    error_of(api.send("PATCH", path, {"lineup": "evenings", "days_ahead": 0}), 400, "invalid")
