import re
import shlex
from datetime import date
from pathlib import Path

import pytest
from django.core.exceptions import ValidationError

from bot.events import texts as events
from bot.operators.linking import invite
from bot.posts import publishing
from bot.posts.models import Post
from bot.words.rewording import reword
from pools.errors import Refused
from pools.events import series
from pools.fields import COPIED, TIMES
from pools.lifecycle import call_off, change_pool, create_pool, find_pool
from pools.models import Pool
from pools.models.questions import from_lines
from pools.posts.designs import change_design, design_of
from tests.config.accounts import account
from tests.events.conftest import GROUP, berlin, event, run, starts, texts, weekly
from tests.pools.rig import ACTOR, claims_of, fresh, standing
from tests.support.driver import buttons

MANUAL = Path(__file__).parents[2] / "docs/reference/events.md"


def test_the_manuals_weekly_meetup_across_a_change_of_clocks(days, dibs, ann):
    example = MANUAL.read_text().split("## A weekly meetup")[1].split("\n## ")[0]
    commands, shown = re.findall(r"```\w*\n(.*?)```", example, re.S)
    said = [run(*shlex.split(line)[1:]) for line in commands.replace("\\\n", "").splitlines()]
    assert said[-1] == shown
    rows = re.findall(r"^\| `(\S+)` \| (.+) \|$", example, re.M)
    assert len(rows) == 3

    for slug, cells in rows:
        opens, reminds, begins, in_utc = cells.split(" | ")
        opens, reminds, begins = (re.sub(r"^\w+ 2027-", "", at) for at in (opens, reminds, begins))
        posted = len(dibs.telegram.messages(GROUP))
        days.time_machine.move_to(berlin(opens).timestamp() - 30)
        dibs.drain()
        assert len(dibs.telegram.messages(GROUP)) == posted
        days.reach(opens)
        (post,) = dibs.telegram.messages(GROUP)[posted:]
        assert f"claim:{find_pool(slug).link_name}" in buttons(post).values()
        dibs.say(ann, "/start meetup")
        assert days.state(ann, slug) == "granted"
        assert find_pool(slug).starts_at == berlin(begins)
        assert f"{find_pool(slug).starts_at:%H:%M}" == in_utc
        days.time_machine.move_to(berlin(reminds).timestamp() - 30)
        dibs.drain()
        ((reminder,),) = days.reach(reminds, ann)
        assert reminder["text"].startswith("A reminder")
        days.reach(begins)


def test_each_date_inherits_everything_but_the_secret_of_its_passes(reach):
    own = {"max_party": 3, "personal_only": True, "questions": from_lines(["Size? | S | M"])}
    first = event(waitlist=True, remind_seconds=[60], required_chat="@gophers", **own)
    change_design(first, ACTOR, text="<b>Come</b>", lists_guests=True)
    reword(events.REMINDER, "en", first, {"other": "See you!"}, ACTOR)
    account("dora", "Door")
    run("doorkeepers", "meetup", "--add", "dora")
    series.repeat(first, "FREQ=WEEKLY", ACTOR)
    reach("03-23 19:00")
    for made in map(find_pool, ("meetup-2027-03-30", "meetup-2027-04-06")):
        for name in {*COPIED, *own} - {*TIMES}:
            assert getattr(made, name) == getattr(first, name), name
        assert (design_of(made).text, design_of(made).lists_guests) == ("<b>Come</b>", True)
        assert made.wordings.get().forms == {"other": "See you!"}
        assert "dora" in run("doorkeepers", made.slug)
        assert made.pass_secret != first.pass_secret


def test_use_for_later_dates_replaces_what_they_have(reach):
    first, second = weekly(), find_pool("meetup-2027-03-30")
    account("dora", "Door"), account("dan", "Door")
    run("doorkeepers", second.slug, "--add", "dan")
    change_design(second, ACTOR, button="Go")
    assert "series meetup --use-for-later" in run("doorkeepers", "meetup", "--add", "dora")
    assert "Use for later dates" in run("setpost", "meetup", "--post-text", "Come")
    change_pool(first, ACTOR, capacity=9, starts_at=berlin("03-23 18:00"))
    run("series", "meetup", "--use-for-later")
    reach("03-23 18:00")
    assert starts() == ["03-23 18:00", "03-30 18:00", "04-06 18:00"]
    for made in Pool.objects.all():
        assert (made.capacity, design_of(made).text, design_of(made).button) == (9, "Come", "")
        assert re.findall("dora|dan", run("doorkeepers", made.slug)) == ["dora"]


def test_a_change_to_one_date_stays_there_and_one_to_all_later_goes_on(reach):
    first, second = weekly(), find_pool("meetup-2027-03-30")
    change_pool(second, ACTOR, place="Park", capacity=5, starts_at=berlin("03-30 17:00"))
    series.change_from(first, ACTOR, title="Gophers")
    reach("03-23 19:00")
    third = find_pool("meetup-2027-04-06")
    assert (fresh(second).title, fresh(second).place) == ("Gophers", "Park")
    assert (third.title, third.place, third.capacity) == ("Gophers", first.place, 2)

    series.change_from(second, ACTOR, starts_at=berlin("03-31 20:00"), ends_at=None)
    reach("03-31 20:00")
    assert starts() == ["03-23 19:00", "03-31 20:00", "04-07 20:00", "04-14 20:00"]
    series.repeat(first, "FREQ=MONTHLY;BYDAY=2WE", ACTOR)
    reach("04-07 20:00")
    assert starts()[3:] == ["04-14 20:00", "05-12 20:00"]
    series.repeat(first, "", ACTOR)
    reach("05-12 20:00")
    assert len(starts()) == 5


def test_a_change_that_a_later_date_cannot_take_changes_none(reach):
    first = weekly()
    claims_of(find_pool("meetup-2027-03-30"), 1, 2)
    with pytest.raises(Refused, match="meetup-2027-03-30 cannot take this: Capacity"):
        series.change_from(first, ACTOR, capacity=1)
    assert {each.capacity for each in Pool.objects.all()} == {2}


def test_skipping(reach):
    first, second = weekly(), find_pool("meetup-2027-03-30")
    claims_of(second, 1)
    for day in ("2027-03-30", "2027-03-30", "2027-04-13", "2027-04-20"):
        run("series", "meetup", "--skip", day)
    assert (standing(second), starts()) == ({}, ["03-23 19:00", "04-06 19:00"])
    series.unskip(first, date(2027, 4, 20), ACTOR)
    with pytest.raises(Refused, match="no date to come on 2027-04-14"):
        series.skip(first, date(2027, 4, 14), ACTOR)
    with pytest.raises(Refused, match="gone past"):
        series.unskip(first, date(2027, 3, 30), ACTOR)
    call_off(first, ACTOR)
    reach("03-16 12:00")
    assert starts() == ["04-06 19:00", "04-20 19:00"]


def test_dates_that_passed_in_an_outage_are_not_made_and_a_count_ends_it(reach):
    weekly("FREQ=WEEKLY;COUNT=5")
    reach("04-14 12:00"), reach("06-01 12:00")
    assert starts() == ["03-23 19:00", "03-30 19:00", "04-20 19:00"]


def test_a_date_is_made_before_it_opens(reach):
    weekly("FREQ=DAILY", opens_at=berlin("03-16 10:00"))
    assert len(starts()) == 2
    reach("03-18 09:59:30")
    assert find_pool("meetup-2027-03-25").opens_at == berlin("03-18 10:00") and len(starts()) == 3


def test_an_hour_that_the_clocks_skip_gives_no_second_date_and_names_never_clash(reach):
    create_pool("m" * 37 + "-2027-03-28", ACTOR)
    weekly("FREQ=HOURLY", slug="m" * 48, starts_at=berlin("03-28 01:30"), ends_at=None)
    reach("03-28 01:30"), reach("03-28 03:30")
    assert starts() == [f"03-28 0{hour}:30" for hour in (1, 3, 4, 5)]
    assert find_pool("m" * 32 + "-2027-03-28-0330")


@pytest.mark.parametrize(
    ("fields", "cause"), [({"capacity": 1}, "Only an event"), ({"codes": ["A"]}, "of codes")]
)
def test_what_cannot_repeat(march, fields, cause):
    start = {"starts_at": berlin("03-23 19:00")} if "codes" in fields else {}
    with pytest.raises(ValidationError, match=cause):
        series.repeat(create_pool("drop", ACTOR, **fields, **start), "FREQ=DAILY", ACTOR)


def test_the_link_leads_on_and_a_button_keeps_to_its_date(days, dibs, ann, bob, cat):
    publishing.announce(weekly(), GROUP, ACTOR)
    (listing,) = dibs.say(ann, "/pools")
    assert list(buttons(listing).values()) == ["claim:meetup-2027-03-23"]
    (post,) = dibs.telegram.messages(GROUP)
    dibs.post(cat.join(GROUP, deliver=False))
    dibs.press(cat, "claim:meetup", post)
    days.reach("03-23 19:05")

    assert "closed" in dibs.press(ann, "claim:meetup", listing)["text"]
    assert "30 Mar 2027" in dibs.say(ann, "/start meetup--flyer")[0]["text"]
    assert find_pool("meetup-2027-03-30").claims.get().source == "flyer"
    # She signed up in the group, and opens the bot at the door.
    assert "23 Mar 2027" in dibs.say(cat, "/start meetup")[0]["text"]
    dibs.say(bob, "/claim meetup"), dibs.say(ann, "/cancel meetup")
    assert standing(find_pool("meetup-2027-03-30")) == {bob.id: "granted"}
    run("series", "meetup", "--skip", "2027-03-30")
    dibs.drain()
    assert bob.messages[-1]["text"] == "Meetup · 30 Mar has been called off."
    assert "6 Apr 2027" in dibs.say(ann, "/start meetup")[0]["text"]


def test_with_no_opening_a_date_is_posted_when_the_last_is_over(days, dibs):
    first = weekly()
    publishing.announce(first, GROUP, ACTOR)
    days.reach("03-23 20:59")
    assert Post.objects.count() == 1
    days.reach("03-23 21:00"), days.reach("03-23 21:01")
    _, second = texts(dibs.telegram.messages(GROUP))
    assert "30 Mar 2027" in second
    run("series", "meetup", "--posts", "off")
    days.reach("03-30 22:00")
    assert Post.objects.count() == 2


def test_at_the_door_the_series_name_means_the_date_that_is_going_on(days, dibs, ann, bob):
    weekly()
    dibs.say(ann, "/claim meetup")
    days.reach("03-29 12:00")
    dibs.say(ann, "/claim meetup")
    dibs.say(bob, f"/start {invite(account('olga', 'Operator'))}")

    def dates_meant():
        (shown,), (guests,) = dibs.say(ann, "/pass meetup"), dibs.say(bob, "/guests meetup")
        return [
            re.search(r"· (\d+ \w+)", each.get("caption") or each["text"])[1]
            for each in (shown, guests, *dibs.say(bob, "/counts meetup"))
        ]

    assert dates_meant() == ["30 Mar"] * 3
    days.reach("03-30 19:05")
    assert "30 Mar" in dibs.say(ann, "/pass meetup")[0]["caption"]
    for command in ("/guests", "/counts", "/pause"):
        (which,) = dibs.say(bob, f"{command} meetup")
        assert which["text"] == "Which date of Meetup?"
        assert list(buttons(which)) == ["Tue, 30 Mar, 19:00", "Tue, 6 Apr, 19:00"]
    assert not Pool.objects.filter(paused=True)
    dibs.press(bob, buttons(which)["Tue, 6 Apr, 19:00"], which)
    assert bob.messages[-1]["text"].startswith("Meetup · 6 Apr")
    assert Pool.objects.get(paused=True).slug == "meetup-2027-04-06"
    days.reach("03-30 21:00")
    assert dates_meant() == ["6 Apr"] * 3


def test_the_same_question_of_two_dates_can_be_told_apart(days, dibs, ann):
    weekly(questions=from_lines(["Diet?"]))
    dibs.say(ann, "/claim meetup"), dibs.say(ann, "/claim meetup-2027-03-30")
    (which,) = dibs.say(ann, "Vegan")
    assert list(buttons(which)) == ["Meetup · 30 Mar: Diet?", "Meetup · 23 Mar: Diet?"]
