"""A giveaway repeats by the time of its draw."""

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from bot.events import posts
from bot.posts import publishing
from pools.admin.display import page_of
from pools.events import dates, pattern, series
from pools.events.models import Series
from pools.lifecycle import change_pool, find_pool
from pools.models import Pool
from tests.config.accounts import read
from tests.events.conftest import GROUP, berlin, coming, run
from tests.pools.admin.pages import submit
from tests.pools.rig import ACTOR

MONTHLY = (
    "createpool keys --draw --capacity 3 --time-zone Europe/Berlin "
    "--closes 2027-03-20T18:00 --repeat FREQ=MONTHLY"
)


def rounds():
    return list(Pool.objects.order_by("pk").values_list("slug", "entries"))


def test_the_next_opens_and_is_posted_when_the_last_has_closed(days, dibs, ann, bob):
    run(*MONTHLY.split())
    publishing.announce(find_pool("keys"), GROUP, ACTOR)
    dibs.say(ann, "/start keys")
    days.reach("03-20 17:59")
    assert (rounds(), coming(3)) == ([("keys", 1)], "03-20 04-20 05-20")
    days.jump("03-20 18:00")
    dates.make_due_dates()
    posts.post_due_dates()
    second = find_pool("keys-2027-04-20")
    assert (
        second.is_draw and second.closes_at == berlin("04-20 18:00") and second.posts.count() == 1
    )
    for link in ("keys", "keys-2027-03-20"):
        dibs.post(bob.say(f"/start {link}", deliver=False))
    assert rounds() == [("keys", 1), ("keys-2027-04-20", 1)]


def test_one_with_an_opening_is_made_when_it_opens_and_can_be_moved_for_later_dates(reach):
    run(*MONTHLY.split(), "--opens", "2027-02-10T09:00")
    assert find_pool("keys-2027-04-20").opens_at == berlin("03-13 09:00")
    run("changeevent", "keys", "--closes", "2027-03-22T20:00", "--later")
    assert coming(3) == "03-22 04-22 05-22"
    assert find_pool("keys-2027-04-20").closes_at == berlin("04-22 20:00")
    its = Series.objects.get()
    assert not any(pattern.departures(its, each) for each in its.dates.all())
    with pytest.raises(ValidationError, match="keeps its kind"):
        change_pool(find_pool("keys"), ACTOR, is_draw=False)


def test_on_the_form_and_not_with_codes(ada, tmp_path):
    typed = {"title": "Keys", "slug": "gifts", "capacity": 3, "closes_at": "2027-03-20T18:00"}
    submit(ada, "/admin/pools/pool/add/", kind="giveaway", repeat="FREQ=WEEKLY", **typed)
    assert "27 Mar 2027, 18:00" in read(ada, page_of(find_pool("gifts")))
    (codes := tmp_path / "codes.txt").write_text("A-1\nB-2\n")
    with pytest.raises(CommandError, match="codes cannot repeat"):
        run(*MONTHLY.replace("--capacity 3", f"--codes {codes}").split())


def test_new_prizes_for_later_dates_bring_their_capacity(reach):
    run(*MONTHLY.replace("--capacity 3", "--prize 3 Mug").split())
    series.change_from(find_pool("keys"), ACTOR, prizes=[{"name": "Cap", "count": 5}])
    reach("03-20 18:00")
    assert find_pool("keys-2027-04-20").capacity == 5
