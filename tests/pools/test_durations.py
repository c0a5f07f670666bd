import random

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from pools.admin.display import page_of
from pools.fields import SETTINGS
from pools.kit import durations
from pools.lifecycle import change_pool, find_pool
from tests.config.accounts import logged_in, read
from tests.events.conftest import run
from tests.pools.admin.pages import fields, submit
from tests.pools.rig import ACTOR, fresh, make_pool


@pytest.mark.parametrize(
    ("typed", "unit", "count"),
    [
        ("2 days", "second", 172800),
        (" 1 Hour 30 min ", "second", 5400),
        ("1 hour and 30 minutes", "minute", 90),
        ("1.5h", "second", 5400),
        ("2 weeks", "day", 14),
        ("30", "day", 30),
        ("0", "second", 0),
    ],
)
def test_as_people_type_them(typed, unit, count):
    assert durations.read(typed, unit) == count


@pytest.mark.parametrize(
    "typed", ["soon", "1:30", "1 month", "-2 days", "1,5 hours", "1 hour 30", "0.5 s", "9" * 5000]
)
def test_what_is_unclear_is_refused(typed):
    with pytest.raises(ValidationError, match=r"its unit|whole seconds"):
        durations.read(typed)


def test_what_is_shown_is_read_back_as_the_same():
    choose = random.Random(1)
    for unit in durations.SECONDS_IN:
        for count in [0, 1, 7, *choose.sample(range(10**7), 50)]:
            assert durations.read(durations.in_words(count, unit), unit) == count


def test_every_setting_that_counts_time_has_its_unit():
    counting = {each.name for each in SETTINGS if each.name.endswith(("_seconds", "_days"))}
    assert counting == {each.name for each in SETTINGS if each.unit}


def test_the_commands_take_words_and_still_take_seconds(audited):
    terms = ("--capacity=2", "--starts=2099-01-01T19:00", "--waitlist", "--hold-seconds=900")
    run("createpool", "gig", *terms, "--offer-seconds=2 days", "--remind=1h 30m", "--remind=60")
    gig = find_pool("gig")
    assert (gig.hold_seconds, gig.offer_seconds, gig.remind_seconds) == (900, 172800, [5400, 60])
    terms = ("--draw", "--capacity=1", "--closes=2099-01-01T19:00")
    run("createpool", "gift", *terms, "--exclude-winners-days=2 weeks")
    assert find_pool("gift").exclude_winners_days == 14
    with pytest.raises(CommandError, match=r"--exclude-winners-days: “36h”: .* whole days"):
        run("createpool", "odd", *terms, "--exclude-winners-days=36h")


def test_the_admin_shows_no_count_of_seconds(vic):
    ann, pool = logged_in("ann", "Operator"), make_pool(waitlist=True)
    page, stale = page_of(pool), fields(ann, page_of(pool))
    submit(ann, page, offer_seconds="1 hour 30 min")
    assert fresh(pool).offer_seconds == 5400
    assert fields(ann, page)["offer_seconds"] == "1 hour 30 minutes"
    assert "Give at most 30 days." in submit(ann, page, offer_seconds="5 weeks").text
    assert "Give at least 1 second." in submit(ann, page, hold_seconds="0").text
    change_pool(pool, ACTOR, offer_seconds=172800)
    assert "changed this to “2 days”" in ann.post(page, stale | {"offer_seconds": "1h"}).text
    assert "2 days" in (seen := read(vic, page)) and "172800" not in seen
