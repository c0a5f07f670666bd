"""A series that the last release stored keeps its dates."""

from datetime import datetime, timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from bot.events import texts
from bot.words.rewording import reword
from pools.door.staff import change_doorkeepers, doorkeepers_of
from pools.events import dates, pattern
from pools.events.models import Series
from pools.fields import COPIED, TIMES
from pools.lifecycle import find_pool
from pools.models import Pool
from pools.posts.designs import change_design, design_of
from tests.config.accounts import account
from tests.events.conftest import berlin, coming, event, run
from tests.pools.rig import ACTOR

ROOT = Path(__file__).parents[2]


def as_released(rule, days, *, anchor=0, moved_by=0):
    """Rows as that release wrote them. `days` are the rule's, before the series was moved."""
    shift = timedelta(days=moved_by)
    occurrences = [f"2027-{day}T19:00:00" for day in days]
    offsets = dict.fromkeys(TIMES) | {"starts_at": shift.total_seconds()}
    offsets["ends_at"] = offsets["starts_at"] + 7200
    series = Series.objects.create(
        slug="meetup", rule=rule, anchor=occurrences[anchor], offsets=offsets
    )
    for number, at in enumerate(occurrences):
        start = berlin((datetime.fromisoformat(at) + shift).isoformat()[5:])
        slug, end = f"meetup-{at[:10]}" if number else "meetup", start + timedelta(hours=2)
        pool = event(slug, starts_at=start, ends_at=end, series=series, occurrence=at)
    series.settings = {
        name: getattr(pool, name) for name in COPIED if name not in (*TIMES, "all_day")
    }
    series.save()
    return pool


def upgrade():
    for app, name in (("pools", "patterns_and_links_of_dates"), ("bot", "words_of_a_series")):
        (file,) = ROOT.glob(f"{app}/migrations/*_{name}.py")
        import_module(f"{app}.migrations.{file.stem}").convert(apps, None)


@pytest.mark.parametrize(
    ("rule", "days", "how", "expected", "words"),
    [
        (
            "FREQ=WEEKLY;COUNT=3",
            "03-23 03-30",
            {"anchor": 1},
            "03-23 03-30 04-06 04-13",
            "Every week, 4 times",
        ),
        (
            "FREQ=WEEKLY",
            "03-23 03-30",
            {"moved_by": 7},
            "03-30 04-06 04-13 04-20 04-27",
            "Every week",
        ),
        (
            "FREQ=WEEKLY;BYDAY=1TU",
            "03-23 03-30",
            {},
            "03-23 03-30 04-06 04-13 04-20",
            "Every week, on Tuesday",
        ),
        (
            "FREQ=YEARLY;BYWEEKNO=20;COUNT=4",
            "03-23 05-17",
            {},
            "03-23 05-17 05-18 05-19",
            "FREQ=YEARLY",
        ),
        (
            "FREQ=MONTHLY;BYDAY=1TU",
            "05-04 06-01",
            {"moved_by": 2},
            "05-06 06-03 07-08 08-05 09-09",
            "Every month, on the first Tuesday, each moved by +2 days",
        ),
    ],
)
def test_its_coming_dates_stay(reach, rule, days, how, expected, words):
    as_released(rule, days.split(), **how)
    upgrade()
    series = Series.objects.get()
    assert coming(5) == expected and dates.rule_in_words(series).startswith(words)
    assert find_pool("meetup").link_name.startswith(f"meetup-2027-{expected[:5]}")
    reach(f"{expected[:5]} 19:00")
    third = Pool.objects.latest("pk")
    assert third.ends_at == berlin(f"{expected.split()[2]} 21:00")
    assert not any(pattern.departures(series, each) for each in series.dates.all())


def test_its_pattern_is_what_the_next_date_would_have_had_and_it_can_be_moved(reach):
    last, dora = (
        as_released("FREQ=MONTHLY;BYDAY=1TU", ["05-04", "06-01"], moved_by=2),
        account("dora", "Door"),
    )
    change_design(last, ACTOR, text="Come")
    change_doorkeepers(last, ACTOR, [dora])
    reword(texts.REMINDER, "en", last, {"other": "See you!"}, ACTOR)
    upgrade()
    reach("05-06 19:00")
    third = find_pool("meetup-2027-07-08")
    assert (design_of(third).text, list(doorkeepers_of(third))) == ("Come", [dora])
    assert third.wordings.get().forms == {"other": "See you!"}
    said = run("changeevent", last.slug, "--starts", "2027-06-04T19:00", "--later")
    assert "Every month, on the first Friday." in said and coming(3) == "06-04 07-02 08-06"
