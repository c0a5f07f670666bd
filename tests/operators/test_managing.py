"""What /manage can do besides counting and pausing."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.broadcasts.models import Broadcast
from bot.models import Message
from pools import operating
from pools.draws import running
from pools.lifecycle import change_pool
from pools.models import Claim, Event
from pools.receipts.models import Receipt
from tests.drafts.rig import Phone
from tests.draws.rules.rig import use_beacon
from tests.pools.rig import ACTOR, fresh, make_pool
from tests.questions.rig import renumbered


def crowd(dibs, count, text="/claim drop"):
    people = [dibs.telegram.person(10 + n, f"P{n}") for n in range(count)]
    for person in people:
        dibs.say(person, text)
    return people


def states(pool):
    return list(pool.claims.order_by("pk").values_list("state", flat=True))


def a_giveaway():
    prizes = [{"name": "A console", "count": 1}, {"name": "Game key", "count": 1}]
    return make_pool(0, is_draw=True, closes_at=timezone.now() + timedelta(1), prizes=prizes)


def test_drawing_now_asks_first_and_the_winners_have_their_prizes(phone, dibs, settings, clock):
    pool = a_giveaway()
    use_beacon(settings, dibs.telegram)
    crowd(dibs, 3), phone.say("/manage drop")
    assert "Entries: 3" in phone.tap("Draw now")
    phone.tap("No, go back", "Draw now")
    assert not fresh(pool).sealed
    question = phone.last
    phone.tap("Yes, draw now", "Yes, draw now", message=question)
    assert fresh(pool).sealed and "Draw now" not in phone.labels
    running.advance_all(), clock.shift(settings.DIBS_DRAW_DELAY + 5), running.advance_all()
    first, second = phone.tap("Winners").splitlines()[2:]
    assert first.endswith("– A console") and second.endswith("– Game key")


def test_changing_the_capacity_asks_first_and_never_undoes_a_newer_change(phone, dibs):
    pool = make_pool(2, waitlist=True)
    crowd(dibs, 3), phone.say("/manage drop"), phone.tap("Change the number")
    assert all("How many should there be" in phone.say(text) for text in ("1", "many", "²"))
    assert "from 2 to 5" in phone.say("5")
    question = phone.last
    assert "Taken: 3 of 5" in phone.tap("Yes")
    change_pool(pool, ACTOR, capacity=4)
    assert "changed nothing" in phone.tap("Yes", message=question)
    assert fresh(pool).capacity == 4
    assert "/manage" in phone.say("7")


def test_a_change_that_the_pool_refuses_says_why(phone, dibs):
    pool = make_pool(3)
    phone.say("/manage drop"), phone.tap("Change the number"), phone.say("1")
    crowd(dibs, 2)
    assert phone.tap("Yes").startswith("Nothing was changed.")
    assert fresh(pool).capacity == 3


def test_applications_are_decided_one_card_at_a_time(phone, dibs):
    pool = make_pool(1, needs_approval=True, questions=[{"text": "Why?"}])
    first, *_ = crowd(dibs, 3)
    dibs.say(first, "<b>Because</b>")
    phone.say("/manage drop")
    assert "P0\n\nWhy?\n<b>Because</b>" in phone.tap("Applications: 3")
    assert "P1" in phone.tap("Show the next")
    card = phone.last
    assert phone.tap("Approve", "Approve", message=card).startswith("Approved.")
    assert "Decline P2?" in phone.tap("Decline")
    assert "P2" in phone.tap("No, go back") and states(pool)[2] == "applied"
    assert "P0" in phone.tap("Decline", "Decline")
    assert "on the waitlist for lack of room.\nNo application is open." in phone.tap("Approve")
    assert states(pool) == ["waiting", "granted", "declined"]
    assert "no open application" in phone.tap("Decline", message=card)
    operating.erase(pool.claims.earliest("pk").holder, ACTOR)
    assert "Because" not in str(list(Message.objects.values("params")))


def test_approving_asks_first_where_a_code_would_go(phone, dibs):
    pool = make_pool(codes=["KEY-1"], needs_approval=True)
    crowd(dibs, 1), phone.say("/manage drop")
    assert "cannot be taken back" in phone.tap("Applications: 1", "Approve")
    assert states(pool) == ["applied"]
    phone.tap("Approve")
    assert states(pool) == ["granted"]


def test_marking_paid_asks_first_and_counts_once(phone, dibs, clock):
    pool = make_pool(2, price="25.00 EUR", pay_note="To the bank.")
    crowd(dibs, 2), phone.say("/manage drop")
    assert "Do you have 25.00 EUR from P0" in phone.tap("Yet to pay: 2", "Mark paid")
    assert not Receipt.objects.exists()
    assert "The slot is theirs" in phone.tap("Mark paid", "Mark paid", message=phone.last)
    assert (states(pool), Receipt.objects.count()) == (["granted", "held"], 1)
    reference = pool.claims.latest("pk").reference
    clock.shift(timedelta(days=4)), dibs.drain(), change_pool(pool, ACTOR, capacity=1)
    assert "no such reference" in phone.say("/paid RF001")
    phone.say(f"/paid {reference[:3]} {reference[3:]}")
    assert "No slot goes with this payment" in phone.tap("Mark paid")


def test_a_message_to_the_holders_is_previewed_and_sent_once(phone, dibs, clock):
    make_pool(2)
    holder, stopped, other = crowd(dibs, 3)
    dibs.say(stopped, "/stop"), phone.say("/manage drop"), phone.tap("Write to those with a slot")
    bold = [{"type": "bold", "offset": 0, "length": 4}]
    update = phone.person.say("Room <2>", entities=bold, deliver=False)
    phone.deliver(update), phone.deliver(renumbered(update))
    assert "Recipients: 1" in phone.text and "sent /stop: 1" in phone.text
    assert "dealt with already" in phone.tap("Send it", "Send it", message=phone.last)
    got = [
        [m for m in each.messages if m["text"] == "Room <2>"] for each in (holder, stopped, other)
    ]
    assert [len(each) for each in got] == [1, 0, 0] and got[0][0]["entities"] == bold

    phone.tap("Write to those with a slot"), phone.say("Too late")
    clock.shift(3601)
    assert "I sent nothing" in phone.tap("Send it")
    assert Broadcast.objects.latest("pk").state == "draft"


@pytest.mark.parametrize("role", [None, "Viewer", "Door"])
def test_neither_a_stranger_nor_a_viewer_can_use_an_operators_buttons(dibs, bob, role):
    pool = make_pool(3, needs_approval=True, price="5.00 EUR", pay_note="Cash.")
    crowd(dibs, 1)
    other, claim, events = Phone(dibs, bob, role), Claim.objects.get(), Event.objects.count()
    other.say("/manage drop")
    if role == "Viewer":
        assert other.labels == ["Count again", "Guest list", "Applications: 1"]
        other.tap("Applications: 1")
        assert not other.labels
    for deed in ("draw", "capacity", "approve", "decline", "paid", "tell"):
        for data in (
            f"manage:{deed}:{pool.pk}:{claim.pk}",
            f"manage:yes{deed}:{pool.pk}:{claim.pk}:9",
        ):
            before = other.last
            assert dibs.press(bob, data, before)["text"] and other.last == before
    assert Event.objects.count() == events
