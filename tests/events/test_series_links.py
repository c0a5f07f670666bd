"""Each date has a link of its own, and the series' link leads to a date that can be had."""

import re

import pytest
from django.core.exceptions import ValidationError

from bot import registration
from bot.posts import publishing
from pools.admin.display import page_of
from pools.lifecycle import change_pool, create_pool, find_pool
from pools.models import Claim
from tests.config.accounts import read
from tests.events.conftest import GROUP, berlin, run, texts, weekly
from tests.pools.admin.pages import under
from tests.pools.rig import ACTOR, claims_of
from tests.support.driver import buttons

FIRST, SECOND = "meetup-2027-03-23", "meetup-2027-03-30"


def held_by(person):
    live = Claim.objects.filter(holder__key=f"tg:{person.id}", state__in=Claim.LIVE)
    return sorted(claim.pool.link_name for claim in live)


def payload_in(text):
    return re.search(r"start=([\w-]+)", text)[1]


@pytest.mark.parametrize("data", [f"claim:{FIRST}", "claim:meetup"])
def test_the_first_dates_post_claims_it_although_another_comes_before(days, dibs, ann, bob, data):
    registration.own_username()
    first = change_pool(weekly(), ACTOR, starts_at=berlin("04-01 19:00"))
    publishing.announce(first, GROUP, ACTOR)
    dibs.drain()
    post = dibs.telegram.messages(GROUP)[0]
    dibs.post(ann.join(GROUP, deliver=False))
    (card,) = dibs.say(ann, f"/start {payload_in(dibs.press(ann, data, post)['url'])}")
    dibs.say(bob, f"/start {payload_in(post['text'])}")
    assert "1 Apr 2027" in card["text"] and held_by(ann) == held_by(bob) == [FIRST]
    dibs.say(bob, "/start meetup")
    assert held_by(bob) == [FIRST, SECOND]


def test_the_links_that_an_operator_is_given(days, dibs, ada, ann):
    first = weekly()
    registration.own_username()
    assert f'start={FIRST}"' in (page := read(ada, page_of(first))) and 'start=meetup"' in page
    assert f"start={FIRST}--ad" in read(ada, under(first, "links/?source=ad"))
    assert "start=meetup--ad" in read(ada, under(first, "links/?source=ad&series=on"))
    for name in ("meetup", FIRST):
        assert payload_in(run("makelink", name, "--source", "ad")) == f"{name}--ad"
    dibs.say(ann, f"/start {FIRST}--ad")
    assert first.claims.get().source == "ad"
    with pytest.raises(ValidationError, match="link of the first date of meetup"):
        create_pool(FIRST, ACTOR)


def test_cancelling_by_the_series_name_asks_if_it_could_mean_two_dates(days, dibs, ann, bob):
    weekly()
    for person in (ann, bob):
        dibs.say(person, "/claim meetup")
    dibs.say(ann, f"/claim {SECOND}")
    days.reach("03-23 19:05")
    (which,) = dibs.say(ann, "/cancel meetup")
    assert which["text"] == "Which date of Meetup do you want to cancel?"
    assert held_by(ann) == [FIRST, SECOND]
    dibs.press(ann, buttons(which)["Tue, 23 Mar, 19:00"], which)
    assert "Meetup · 23 Mar" in ann.messages[-1]["text"]
    dibs.press(ann, buttons(ann.messages[-1])["Yes, give it up"])
    assert held_by(ann) == [SECOND]
    assert "Meetup · 23 Mar" in dibs.say(bob, "/cancel meetup")[0]["text"] and not held_by(bob)


@pytest.mark.parametrize(
    ("shut", "refusal"),
    [
        (lambda pool: claims_of(pool, 8, 9), "sold out"),
        (lambda pool: change_pool(pool, ACTOR, closes_at=berlin("03-15 11:00")), "closed"),
    ],
)
def test_when_the_next_date_cannot_be_had_the_later_ones_are_offered(
    days, dibs, ann, shut, refusal
):
    shut(weekly())
    (reply,) = dibs.say(ann, "/start meetup--flyer")
    assert "Meetup · 23 Mar" in reply["text"] and refusal in reply["text"].lower()
    assert reply["text"].endswith("These dates are open:")
    dibs.press(ann, buttons(reply)["Tue, 30 Mar, 19:00"], reply)
    assert find_pool(SECOND).claims.get().source == "flyer"


def test_or_it_says_when_the_next_opens(days, dibs, ann):
    claims_of(weekly(opens_at=berlin("03-14 10:00")), 8, 9)
    assert "later date opens on 21 Mar 2027, 10:00" in dibs.say(ann, "/start meetup")[0]["text"]


def test_a_series_that_has_ended_says_so(days, dibs, ann, bob):
    weekly("FREQ=WEEKLY;COUNT=2")
    run("series", "meetup", "--skip", "2027-03-23")
    dibs.say(ann, "/start meetup")
    days.reach("03-30 19:05")
    too_late = "Too late: Meetup · 30 Mar is closed.\n\nNo more dates are planned."
    assert texts(dibs.say(bob, "/start meetup")) == [too_late]
    days.reach("03-30 21:00")
    for person in (ann, bob):
        said = texts(dibs.say(person, "/start meetup"))
        assert said == ["Meetup has ended. No more dates are planned."]
