"""Applications in the chat and in the API."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools import operating
from pools.approvals.deciding import allow_again, approve, decline
from pools.errors import Refused
from pools.lifecycle import call_off, change_pool, create_pool
from pools.models import Claim
from tests.lineups.rig import ACTOR, claim, has, lineup_of, live
from tests.pools.api.caller import error_of
from tests.support.driver import buttons

pytestmark = pytest.mark.usefixtures("audited")


def told(dibs, person, act):
    before = len(person.messages)
    act()
    dibs.drain()
    return [each.get("text", "(invoice)") for each in person.messages[before:]]


@pytest.fixture
def club(db):
    return create_pool("club", ACTOR, capacity=1, needs_approval=True)


def test_an_application_takes_no_slot_until_it_is_approved(dibs, club, ann, bob):
    assert "By application" in dibs.say(ann, "/pools")[0]["text"]
    (card,) = dibs.say(ann, "/claim club")
    assert card["text"].startswith("You have applied for club.")
    dibs.say(bob, "/claim club")
    assert [has(1), has(2), Claim.objects.get(holder__key="tg:1").pool.remaining] == [
        *[{"club": "applied"}] * 2,
        1,
    ]

    (news,) = told(
        dibs, ann, lambda: [approve(live(1, "club"), ACTOR, "Bring <tea>") for _ in "12"]
    )
    assert news.startswith("Your application is approved.\n\nYou got it!")
    assert news.endswith("The organiser writes:\nBring <tea>")
    (news,) = told(dibs, bob, lambda: approve(live(2, "club"), ACTOR))
    assert "approved" in news and "number 1 on its waitlist" in news
    dibs.say(ann, "/cancel club")
    assert has(2) == {"club": "granted"}


def test_whoever_is_declined_is_told_and_stays_out_until_allowed(dibs, club, ann):
    (card,) = dibs.say(ann, "/claim club")
    application, withdraw = live(1, "club"), buttons(card)["Withdraw my application"]
    assert told(dibs, ann, lambda: [decline(application, ACTOR, "Full") for _ in "12"]) == [
        "Sorry, your application for club was declined.\n\nThe organiser writes:\nFull"
    ]
    assert "out of date" in dibs.press(ann, withdraw, card)["text"]
    assert dibs.say(ann, "/claim club")[0]["text"] == "You cannot apply for club again."
    with pytest.raises(Refused, match="declined"):
        approve(application, ACTOR)
    assert told(dibs, ann, lambda: allow_again(application, ACTOR)) == [
        "You may apply for club again."
    ]
    dibs.say(ann, "/claim club")
    assert has(1) == {"club": "applied"}


def test_approval_leads_to_the_invoice_if_there_is_a_price(dibs, ann):
    create_pool("club", ACTOR, capacity=1, needs_approval=True, price_stars=5)
    dibs.say(ann, "/claim club")
    news = told(dibs, ann, lambda: approve(live(1, "club"), ACTOR))
    assert (news, has(1)) == (["Your application is approved.", "(invoice)"], {"club": "held"})


@pytest.mark.parametrize(("times", "open_after_the_close"), [({}, False), ({"starts_at": 2}, True)])
def test_open_applications_end_with_word(dibs, ann, time_machine, times, open_after_the_close):
    time_machine.move_to(now := timezone.now())
    times = {name: now + timedelta(days=days) for name, days in (times | {"closes_at": 1}).items()}
    create_pool("club", ACTOR, capacity=1, needs_approval=True, **times)
    dibs.say(ann, "/claim club")
    news = told(dibs, ann, lambda: time_machine.shift(timedelta(hours=25)))
    assert bool(has(1)) == open_after_the_close
    news += told(dibs, ann, lambda: time_machine.shift(timedelta(days=1)))
    assert news == ["The time for applications to club is over. Sorry, you did not get a slot."]


def test_a_withdrawal_a_ban_and_a_call_off_end_an_application(dibs, club, ann):
    assert (
        "withdrawn" in (dibs.say(ann, "/claim club") and dibs.say(ann, "/cancel club"))[0]["text"]
    )
    claim(2, "club"), claim(3, "club")
    operating.set_banned(live(2, "club").holder, True, ACTOR)
    assert (has(2), call_off(club, ACTOR), has(3)) == ({}, 1, {})


def test_a_lineups_limit_binds_an_approval():
    lineup_of("all", "ab", {"needs_approval": True})
    claim(1, "a"), claim(1, "b"), approve(live(1, "a"), ACTOR)
    approve(live(1, "b"), ACTOR)
    assert (has(1), claim(1, "b")) == ({"a": "granted", "b": "offered"}, "at_limit")


def test_an_approved_party_cannot_grow_by_itself(dibs, ann):
    create_pool("club", ACTOR, capacity=5, max_party=4, needs_approval=True)
    dibs.say(ann, "/claim club")
    told(dibs, ann, lambda: approve(live(1, "club"), ACTOR))
    assert "2 seats" not in buttons(ann.messages[-1])
    assert "ask the organiser" in dibs.say(ann, "/claim club 4")[0]["text"]
    assert live(1, "club").party == 1


def test_approval_stays_on_while_applications_are_open(club):
    claim(1, "club")
    with pytest.raises(ValidationError, match="open applications first"):
        change_pool(club, ACTOR, needs_approval=False)


def test_the_api_decides_and_can_repeat_itself(api, club):
    one, two = (api.claim(name, "club").json() for name in ("one", "two"))
    assert one["state"] == "applied"
    for _ in range(2):
        assert api.post(f"claims/{one['id']}/approve/").json()["state"] == "granted"
        assert (
            api.post(f"claims/{two['id']}/decline/", {"note": "No"}).json()["state"] == "declined"
        )
    assert api.post(f"claims/{one['id']}/decline/").status_code == 409
    error_of(api.claim("two", "club"), 409, "declined")
    assert api.post(f"claims/{two['id']}/allow-again/").json()["state"] == "released"
