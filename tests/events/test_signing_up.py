"""What people see of an event, and what ends at its start."""

from datetime import timedelta

import pytest

from bot.outbox import pacing
from bot.posts import publishing
from pools.audit import audit
from pools.door.passes import pass_of
from pools.lifecycle import change_pool, copy_pool
from pools.models import Claim, Payment
from pools.operating import release
from tests.events.conftest import GROUP, START, berlin, entries, event, texts
from tests.pools.rig import ACTOR, ask, cancel, claims_of, fresh, standing
from tests.support.driver import buttons

DETAILS = (
    "Starts: 23 Mar 2027, 19:00 UTC+1\nEnds: 23 Mar 2027, 21:00 UTC+1\nPlace: The <library> & café"
)


def test_the_post_the_cards_and_the_list_show_when_and_where(days, dibs, ann, bob):
    publishing.announce(event(capacity=1, waitlist=True), GROUP, ACTOR)
    cards = [*dibs.say(ann, "/claim meetup"), *dibs.say(bob, "/claim meetup")]
    (post,) = dibs.telegram.messages(GROUP)
    for message in (post, *cards, *dibs.say(ann, "/mine")):
        assert DETAILS in message["text"]
        times = [each["unix_time"] for each in message["entities"] if each["type"] == "date_time"]
        assert times == [START.timestamp(), START.timestamp() + 7200]
    assert "23 Mar 2027, 19:00" in dibs.say(ann, "/pools")[0]["text"]

    days.reach("03-23 18:59")
    days.reach("03-23 19:00")
    days.reach("03-23 19:00:10")
    (post,) = dibs.telegram.messages(GROUP)
    assert "Closed" in post["text"] and list(buttons(post)) == ["Signed up? See your slot"]
    assert texts(dibs.say(ann, "/pools")) == ["Nothing is on at the moment."]
    assert DETAILS in dibs.say(ann, "/mine")[0]["text"]
    days.jump("03-24 21:01")
    assert "Meetup" not in dibs.say(ann, "/mine")[0]["text"]


def test_a_holder_gets_a_calendar_file_that_replaces_the_last(days, dibs, ann, bob):
    pool = event(description="Talks; pizza,\r\nEND:VEVENT")
    data = buttons(dibs.say(ann, "/claim meetup")[0])["Add to calendar"]

    def entry():
        dibs.press(ann, data)
        assert ann.messages[-1]["document"]["file_name"] == "meetup.ics"
        (found,) = entries(dibs.telegram.document_in(ann.messages[-1]))
        return found

    first = entry()
    assert (first.dtstart.value, first.dtend.value) == (START, START + timedelta(hours=2))
    assert (first.summary.value, first.location.value) == ("Meetup", pool.place)
    assert first.description.value == "Talks; pizza,\nEND:VEVENT"
    change_pool(pool, ACTOR, place="Park", ends_at=None)
    dibs.drain()
    second = entry()
    assert (second.uid.value, second.location.value) == (first.uid.value, "Park")
    assert int(second.sequence.value) > int(first.sequence.value)

    dibs.press(bob, data, dibs.say(bob, "/help")[0])
    dibs.say(ann, "/cancel meetup")
    dibs.press(ann, data, ann.messages[0])
    assert len(dibs.telegram.calls_to("sendDocument")) == 2


def test_sign_up_and_the_waitlist_end_at_the_start(days, dibs, ann, bob, cat):
    pool = event(capacity=1, waitlist=True)
    dibs.say(ann, "/claim meetup"), dibs.say(bob, "/claim meetup")
    days.jump("03-23 19:00")
    # No sweep has run.
    cancel(pool, ann.id)
    assert (days.state(bob), audit()) == ("waiting", [])
    assert texts(dibs.say(cat, "/claim meetup")) == ["Too late: Meetup is closed."]
    assert days.state(bob) == "expired"
    assert bob.messages[-1]["text"].startswith("The waitlist for Meetup has ended.")
    assert not buttons(bob.messages[-1]) and not buttons(ann.messages[-1])
    old = dibs.press(bob, f"cancel:{pool.claims.get(state='expired').pk}:waiting", bob.messages[0])
    assert "out of date" in old["text"] and "ran out" not in old["text"]


@pytest.mark.parametrize(
    ("closes", "now", "newcomer"),
    [("03-23 20:00", "03-23 19:30", "waiting"), ("03-22 12:00", "03-23 18:00", "closed")],
)
def test_the_waitlist_lasts_until_the_later_of_the_start_and_the_close(days, closes, now, newcomer):
    pool = event(capacity=1, waitlist=True, closes_at=berlin(closes))
    claims_of(pool, 1, 2)
    days.reach(now)
    cancel(pool, 1)
    result = ask(pool, 3)
    assert (standing(pool)[2], result.refusal or result.claim.state) == ("granted", newcomer)
    days.reach("03-23 20:00")
    assert standing(pool) == {2: "granted"}


@pytest.mark.parametrize("is_told", [True, False])
def test_no_offer_outlasts_the_start(days, dibs, ann, bob, is_told):
    pool = event(capacity=1, waitlist=True, offer_seconds=3600)
    dibs.say(ann, "/claim meetup"), dibs.say(bob, "/claim meetup")
    days.jump("03-23 18:30")
    if not is_told:
        pacing.pause_sending(ACTOR)
    dibs.say(ann, "/cancel meetup")
    assert pool.claims.get(state="offered").expires_at == (START if is_told else None)
    if is_told:
        offer = bob.messages[-1]["text"].partition("Starts:")[0]
        assert "19:00" in offer and "hour" not in offer
    days.jump("03-23 19:00")
    assert (ask(pool, bob.id).refusal, days.state(bob)) == ("closed", "expired")


def test_an_offer_follows_an_earlier_start_and_the_line_a_later_one(march):
    pool = event(capacity=1, waitlist=True, offer_seconds=86400)
    claims_of(pool, 1, 2, 3)
    cancel(pool, 1)
    change_pool(pool, ACTOR, starts_at=berlin("03-15 13:00"))
    assert pool.claims.get(state="offered").expires_at == berlin("03-15 13:00")
    Claim.objects.filter(state="offered").update(expires_at=START)
    assert audit() == ["meetup: 1 offers outlast the event's waitlist"]
    march.move_to(berlin("03-15 13:00"))
    change_pool(pool, ACTOR, starts_at=START)
    assert standing(pool) == {3: "offered"}


def test_cancelling_ends_for_a_seat_but_not_for_a_place_in_line(days, dibs, ann, bob):
    pool = event(waitlist=True, max_party=2, cancel_until=berlin("03-22 19:00"))
    (card,) = dibs.say(ann, "/claim meetup 2")
    assert "Cancel by: 22 Mar 2027, 19:00" in card["text"]
    dibs.say(bob, "/claim meetup 1")
    dibs.press(ann, buttons(card)["Cancel"])
    question = ann.messages[-1]
    days.jump("03-22 19:00")
    too_late = "It is too late to cancel your slot in Meetup."
    assert dibs.press(ann, buttons(question)["Yes, give it up"])["text"] == too_late
    assert texts(dibs.say(ann, "/cancel meetup")) == [too_late]
    assert texts(dibs.say(ann, "/claim meetup 1")) == [too_late]
    assert "Cancel" not in buttons(dibs.say(ann, "/mine")[0])
    dibs.say(bob, "/cancel meetup")
    assert standing(pool) == {ann.id: "granted"}
    assert release(pool.claims.get(state="granted"), ACTOR)


@pytest.mark.parametrize(("until", "end"), [("03-22 19:00",) * 2, (None, "03-23 19:00")])
def test_refunds_end_then_too_or_else_at_the_start(days, dibs, ann, bob, until, end):
    event(price_stars=25, buyer_may_cancel=True, cancel_until=until and berlin(until))
    for buyer in (ann, bob):
        invoice = dibs.say(buyer, "/claim meetup")[0]
        assert DETAILS in invoice["invoice"]["description"]
        dibs.post(buyer.charge(invoice, deliver=False))
    days.time_machine.move_to(berlin(end) - timedelta(minutes=1))
    dibs.say(ann, "/cancel meetup")
    days.jump(end)
    dibs.say(bob, "/cancel meetup")
    assert [each.state for each in Payment.objects.order_by("pk")] == ["refunded", "kept"]


def test_a_copy_keeps_the_hours_across_a_change_of_clocks(march):
    pool = event(cancel_until=berlin("03-23 12:00"), remind_seconds=[60])
    copy = fresh(copy_pool(pool, "again", ACTOR))
    times = (copy.starts_at, copy.ends_at, copy.cancel_until)
    assert times == tuple(berlin(f"03-30 {hour}:00") for hour in (19, 21, 12))
    assert (copy.place, copy.remind_seconds) == (pool.place, [60])


@pytest.mark.parametrize(("ends", "over"), [("03-23 21:00", "03-23 21:00"), (None, "03-24 01:00")])
def test_someone_who_did_not_come_cannot_cancel_afterwards(days, dibs, ann, bob, ends, over):
    pool = event(ends_at=ends and berlin(ends))
    (card,), _ = dibs.say(ann, "/claim meetup"), dibs.say(bob, "/claim meetup")
    days.jump("03-23 20:59")
    dibs.say(bob, "/cancel meetup")
    days.jump(over)
    assert "too late" in dibs.press(ann, buttons(card)["Cancel"], card)["text"]
    assert standing(pool) == {ann.id: "granted"}
    assert "Show my QR pass" in buttons(ann.messages[0])


def test_a_reminder_has_the_pass_and_a_party_can_give_up_some_of_its_seats(days, dibs, ann):
    pool = event(capacity=4, max_party=4, remind_seconds=[3600])
    dibs.say(ann, "/claim meetup 3")
    ((reminder,),) = days.reach("03-23 18:00", ann)
    assert pass_of(pool.claims.get()) in reminder["text"]
    dibs.press(ann, buttons(reminder)["I can't come"], reminder)
    question = ann.messages[-1]
    assert "Seats: 3" in question["text"]
    assert list(buttons(question)) == ["1 seat", "2 seats", "Yes, give it up", "No, keep it"]
    dibs.press(ann, buttons(question)["2 seats"], question)
    assert (fresh(pool).remaining, standing(pool)) == (2, {ann.id: "granted"})
