"""A series has one pattern, which only a change for later dates reaches."""

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from bot.events import texts
from bot.words.rewording import reword
from pools import scope
from pools.admin.display import page_of
from pools.door.staff import doorkeepers_of
from pools.events import dates, series
from pools.events.models import Series
from pools.gates.following import readdress_chat
from pools.lifecycle import change_pool, find_pool
from pools.models import Pool
from pools.posts.designs import change_design, design_of
from tests.config.accounts import account, read
from tests.events.conftest import berlin, coming, run, starts, weekly
from tests.pools.admin.pages import Fields, fields, operate, submit, under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, claims_of, fresh


def words():
    return dates.rule_in_words(Series.objects.get())


def first_tuesdays(limit):
    weekly(f"FREQ=MONTHLY;BYDAY=1TU;{limit}", starts_at=berlin("05-04 19:00"), ends_at=None)


@pytest.mark.parametrize("skipped", ["06-01", "07-06"])
def test_a_series_moved_to_thursdays_keeps_its_rule_its_skip_and_its_count(reach, skipped):
    first_tuesdays("COUNT=4")
    run("series", "meetup", "--skip", f"2027-{skipped}")
    run("changeevent", "meetup", "--starts", "2027-05-06T19:00", "--later")
    assert words() == "Every month, on the first Thursday, 4 times"
    run("series", "meetup", "--repeat", "FREQ=MONTHLY;BYDAY=1TH;COUNT=5")
    for day in ("05-07", "06-04", "07-02", "08-06", "09-03", "12-01"):
        reach(f"{day} 12:00")
    held = ["05-06", "06-03" if skipped == "07-06" else "07-01", "08-05", "09-02"]
    assert starts() == [f"{day} 19:00" for day in held]


def test_a_new_rule_says_from_when_it_holds_and_keeps_the_skip(march):
    first_tuesdays("COUNT=4")
    run("series", "meetup", "--skip", "2027-08-03")
    said = run("series", "meetup", "--repeat", "FREQ=MONTHLY;BYDAY=1TH;COUNT=5")
    assert said.startswith("Every month, on the first Thursday, 5 times, from 2027-07-01 on.")
    assert coming() == "05-04 06-01 07-01 (08-05) 09-02"
    with pytest.raises(CommandError, match="COUNT counts from its very first date"):
        run("series", "meetup", "--repeat", "FREQ=WEEKLY;COUNT=2")


def test_a_move_neither_loses_the_last_date_nor_moves_a_holiday(march):
    weekly("FREQ=WEEKLY;UNTIL=20270427")
    run("series", "meetup", "--skip", "2027-04-20")
    run("changeevent", "meetup", "--starts", "2027-03-30T19:00", "--later")
    assert coming(9) == "03-30 04-06 04-13 (04-20) 04-27 05-04"
    assert words() == "Every week, until 2027-05-04"
    with pytest.raises(CommandError, match="cannot move to before meetup-2027-03-23"):
        run("changeevent", "meetup-2027-03-30", "--starts", "2027-03-29T19:00", "--later")


def test_a_move_for_later_dates_replaces_one_that_began_at_a_later_date(march):
    weekly("FREQ=WEEKLY;COUNT=4")
    run("changeevent", "meetup-2027-03-30", "--starts", "2027-04-01T20:00", "--later")
    run("changeevent", "meetup", "--starts", "2027-03-23T18:00", "--later")
    assert starts() == ["03-23 18:00", "04-01 18:00"]
    assert words() == "Every week, 4 times, from 2027-04-01 on"
    run("changeevent", "meetup", "--starts", "2027-03-24T18:00", "--later")
    assert (coming(), words()) == ("03-24 03-31 04-07 04-14", "Every week, 4 times")


def test_a_stopped_series_can_go_on_and_its_count_leaves_out_the_pause(reach):
    weekly()
    run("series", "meetup", "--stop")
    reach("05-05 12:00")
    run("series", "meetup", "--repeat", "FREQ=WEEKLY;COUNT=4")
    assert coming() == "05-11 05-18"


def test_the_day_of_a_date_that_was_moved_alone_is_carried_only_if_it_is_chosen(ada):
    first = change_pool(weekly(), ACTOR, starts_at=berlin("03-25 19:00"), capacity=9)
    assert "differs from the series in “Start” and “Capacity”" in read(ada, page_of(first))
    assert fields(ada, under(first, "do/use_for_later/"))["parts"] == "capacity"
    run("series", "meetup", "--use-for-later")
    run("changeevent", "meetup", "--starts", "2027-03-25T20:00", "--later")
    assert starts() == ["03-25 20:00", "03-30 20:00"] and coming(3) == "03-25 03-30 04-06"
    assert {each.capacity for each in Pool.objects.all()} == {9}

    preview = ada.post(under(first, "do/use_for_later/"), {"parts": "starts_at"}).text
    assert "Thu 2027-04-08 20:00 CEST" in preview and coming(3) == "03-25 03-30 04-06"
    run("series", "meetup", "--use-for-later", "--only", "starts_at")
    assert coming(3) == "03-25 04-01 04-08"
    refused = Caller("site").post("pools/meetup/series/pattern/", {"only": ["colour"]})
    assert list(error_of(refused, 400, "invalid")["fields"]) == ["only"]


@pytest.mark.parametrize("day", ["2027-03-30", "2027-04-06"])
def test_a_date_moved_onto_another_is_warned_of_and_skipped_by_itself(ada, day):
    first = weekly()
    move = ("changeevent", "meetup", "--starts", f"{day}T20:00")
    with pytest.raises(CommandError, match=f"same time as the series' date on Tue {day} 19:00"):
        run(*move)
    run(*move, "--tell-holders")
    with pytest.raises(CommandError, match=f"2 dates on {day}"):
        run("series", "meetup", "--skip", day)
    assert "moved there" in read(ada, under(first, "do/skip/"))
    operate(ada, first, "skip", day=day)
    assert not fresh(first).called_off_at
    operate(ada, first, "skip", day=first.link_name)
    assert fresh(first).called_off_at and not any(day[5:] in each for each in starts())


def test_nothing_is_inherited_from_the_date_before(reach):
    weekly()
    last, dora = find_pool("meetup-2027-03-30"), account("dora", "Door")
    assert "for 30 Mar alone" in run("doorkeepers", last.slug, "--add", "dora")
    change_design(last, ACTOR, text="Guest speaker")
    reword(texts.REMINDER, "en", last, {"other": "Bring cake"}, ACTOR)
    reach("03-23 19:00")
    third = find_pool("meetup-2027-04-06")
    assert not (doorkeepers_of(third) or design_of(third).text or third.wordings.exists())

    (said,) = scope.apply(last, "doorkeepers", ACTOR, later=True)
    assert said == "This is for 30 Mar, 6 Apr and all that follow."
    run("doorkeepers", third.slug, "--remove", "dora")
    series.use_for_later_dates(last, ACTOR, ["words"])
    reach("03-30 19:00")
    fourth = find_pool("meetup-2027-04-13")
    assert (list(doorkeepers_of(fourth)), design_of(fourth).text) == ([dora], "")
    assert fourth.wordings.get().forms == third.wordings.get().forms == {"other": "Bring cake"}

    User.objects.filter(pk=dora.pk).delete()
    reach("04-06 19:00")
    assert not doorkeepers_of(find_pool("meetup-2027-04-20"))


def test_the_page_says_what_a_second_save_has_not_carried(ada):
    path = page_of(weekly())
    submit(ada, path, title="Quiz")
    assert "The change is for this date alone." in read(ada, path)
    submit(ada, path, later="True")
    assert "The later dates have not got this one" in read(ada, path)

    preview = submit(ada, path, later="True", capacity=9).text
    assert "Tue 2027-04-06 19:00 CEST" in preview
    ada.post(path, Fields(preview).values | {"_tell_holders": ""})
    assert "“Title”, which you did not change now" in read(ada, path)
    second = find_pool("meetup-2027-03-30")
    assert (second.title, second.capacity) == ("Meetup", 9)


def test_stopping_can_call_off_the_dates_that_are_made(ada):
    claims_of(first := weekly(), 1)
    assert "(1 taken)" in read(ada, under(first, "do/stop_series/"))
    assert "Dates called off: 2." in operate(ada, first, "stop_series", call_off="True")
    assert starts() == [] and dates.has_ended(Series.objects.get())


def test_a_post_and_doorkeepers_can_be_chosen_for_the_whole_series(ada, reach):
    first, dora = weekly(), account("dora", "Door")
    submit(ada, under(first, "post/"), lists_guests="on", later="True")
    said = operate(ada, first, "choose_doorkeepers", doorkeepers=dora.pk, later="True")
    assert "This is for 23 Mar, 30 Mar and all that follow." in said
    reach("03-23 19:00")
    assert Pool.objects.count() == 3
    for each in Pool.objects.all():
        assert design_of(each).lists_guests and list(doorkeepers_of(each)) == [dora]


def test_a_required_chats_new_id_reaches_the_dates_to_come(reach):
    first = weekly(required_chat="@gophers")
    readdress_chat("@gophers", "-1001234567890", "telegram")
    reach("03-23 19:00")
    assert [each.required_chat for each in Pool.objects.all()] == ["-1001234567890"] * 3
    assert not series.differences(fresh(first))
