"""A button acts only on the state that it was drawn for."""

import time

import pytest
from django.db import transaction

from bot.models import Message
from pools import operating
from pools.audit import audit
from pools.lifecycle import call_off, change_pool, create_pool
from pools.models import Claim, Event
from tests.support.driver import buttons

WHERE_IT_STANDS = {
    "waiting": "number 1 on the waitlist",
    "offered": "is on offer to you",
    "held": "is held for you",
    "granted": "You have a slot in Gig",
    "expired": "ran out",
    "released": "no longer have a slot",
}


def button_data(messages):
    return [data for each in messages for data in buttons(each).values() if isinstance(data, str)]


class Life:
    """Ann's claim for the one seat, with every button that she has been shown on the way."""

    def __init__(self, dibs, clock, price):
        self.dibs, self.clock = dibs, clock
        self.ann, self.bob = dibs.telegram.person(7, "Ann"), dibs.telegram.person(8, "Bob")
        options = {"waitlist": True, "offer_seconds": 60, "buyer_may_cancel": True}
        self.pool = create_pool(
            "gig", "test", title="Gig", capacity=1, price_stars=price, **options
        )
        # Each button's data, and the state that the claim was in when it was drawn.
        self.shown = {}
        dibs.say(self.bob, "/claim gig")
        dibs.say(self.ann, "/claim gig")
        self.first = Claim.objects.get(holder__key="tg:7")
        self.look()

    @property
    def state(self):
        return Claim.objects.filter(holder__key="tg:7").latest("pk").state

    def look(self):
        self.dibs.drain()
        self.dibs.say(self.ann, "/mine")
        self._note_buttons()
        if Claim.objects.get(pk=self.first.pk).state in Claim.TAKING:
            # With no state, as the release drew it. It leads to a question.
            self.dibs.press(self.ann, f"cancel:{self.first.pk}")
            self._note_buttons()

    def _note_buttons(self):
        for data in button_data(self.ann.messages):
            if data.split(":")[1] == str(self.first.pk):
                self.shown.setdefault(data, self.state)

    def offer(self):
        self.dibs.say(self.bob, "/cancel gig")

    def accept(self):
        self.dibs.say(self.ann, "/claim gig")

    def pay(self):
        invoice = next(message for message in self.ann.messages if "invoice" in message)
        self.dibs.post(self.ann.charge(invoice, deliver=False))

    def lapse(self):
        self.clock.shift(3600)

    def cancel(self):
        self.dibs.say(self.ann, "/cancel gig")

    def release(self):
        operating.release(self.first, "test")

    def call_off(self):
        call_off(self.pool, "test")

    def return_(self):
        self.dibs.say(self.ann, "/claim gig")


@pytest.mark.parametrize(
    ("price", "steps", "states"),
    [
        (0, "offer accept cancel return_", "offered granted released granted"),
        (0, "offer lapse return_", "offered expired granted"),
        (0, "cancel return_", "released waiting"),
        (5, "offer accept pay release return_", "offered held granted released held"),
        (5, "offer accept lapse pay", "offered held expired granted"),
        (5, "offer accept call_off", "offered held released"),
    ],
)
def test_every_earlier_button_in_every_later_state(dibs, time_machine, price, steps, states):
    time_machine.move_to(time.time())
    life = Life(dibs, time_machine, price)
    for step, state in zip(steps.split(), states.split(), strict=True):
        earlier, cards = list(life.shown), len(life.ann.messages)
        getattr(life, step)()
        dibs.drain()
        assert life.state == state
        assert not set(button_data(life.ann.messages[:cards])) & set(earlier)

        ledger = Event.objects.count()
        for data in earlier:
            answer = dibs.press(life.ann, data)["text"]
            assert answer.startswith("That button is out of date."), data
            assert WHERE_IT_STANDS[state] in answer, data
        if state != "waiting" or Claim.objects.get(pk=life.first.pk).ended_at:
            dibs.press(life.ann, f"cancel:{life.first.pk}")
        assert (life.state, Event.objects.count()) == (state, ledger)
        life.look()
    assert len(life.shown) >= len(steps.split()) - 1
    assert audit() == []


def test_every_button_works_in_its_own_state(dibs, time_machine):
    time_machine.move_to(time.time())
    life, results = Life(dibs, time_machine, 5), {}
    for step in ("offer", "accept", "pay", "release"):
        for data in [data for data, state in life.shown.items() if state == life.state]:
            with transaction.atomic():
                answer = dibs.post(life.ann.press(data, deliver=False))["text"]
                action = data.replace(f":{life.first.pk}", "")
                results[action] = (life.state, answer.split(".")[0])
                transaction.set_rollback(True)
        getattr(life, step)()
        life.look()
    assert results == {
        "cancel:waiting": ("released", "You left the waitlist"),
        "accept": ("held", "A slot is held for you"),
        "cancel:offered": ("released", "You declined the slot"),
        "giveup:offered": ("released", "You declined the slot"),
        "keep:offered": ("offered", "Nothing has changed"),
        "invoice": ("held", "The invoice is on its way"),
        "cancel:held": ("released", "Cancelled"),
        "giveup:held": ("released", "Cancelled"),
        "keep:held": ("held", "Nothing has changed"),
        "cancel:granted": ("granted", "Please answer the question that I am sending you"),
        "giveup:granted": ("released", "Cancelled"),
        "keep:granted": ("granted", "Nothing has changed"),
    }


@pytest.fixture
def seat(dibs, ann):
    create_pool("gig", "test", title="Gig", capacity=1)
    dibs.say(ann, "/claim gig")
    return Claim.objects.get()


def tap_lowest(dibs, person):
    message = person.messages[-1]
    return dibs.press(person, list(buttons(message).values())[-1], message)


def test_tapping_the_same_spot_over_and_over_never_loses_the_seat(dibs, ann, seat):
    dibs.say(ann, "/cancel gig")
    assert list(buttons(ann.messages[-1])) == ["Claim again"]
    for _ in range(3):
        tap_lowest(dibs, ann)
    assert list(Claim.objects.order_by("pk").values_list("state", flat=True)) == [
        "released",
        "granted",
    ]
    # Only the card of the seat that she has still has a button.
    assert [list(buttons(message)) for message in ann.messages] == [[], [], ["Cancel"], []]


def test_the_releases_button_leaves_the_line_at_once_and_asks_about_a_seat(dibs, ann, bob, seat):
    change_pool(seat.pool, "test", waitlist=True)
    dibs.say(bob, "/claim gig")
    waiting = Claim.objects.get(state="waiting")
    assert dibs.press(bob, f"cancel:{waiting.pk}")["text"] == "You left the waitlist."
    dibs.press(ann, f"cancel:{seat.pk}")
    assert Claim.objects.get(pk=seat.pk).state == "granted"
    dibs.press(ann, buttons(ann.messages[-1])["Yes, give it up"])
    assert Claim.objects.get(pk=seat.pk).state == "released"


def test_a_replaced_codes_card_loses_its_copy_button(dibs, ann):
    create_pool("keys", "test", codes=["K-1", "K-2"])
    dibs.say(ann, "/claim keys")
    operating.replace_code(Claim.objects.get(), "test")
    dibs.drain()
    old, new = map(buttons, ann.messages)
    assert (old, new["Copy the code"]["copy_text"]) == ({}, {"text": "K-2"})


def test_a_list_keeps_its_buttons_and_a_post_is_never_touched(dibs, ann):
    create_pool("gig", "test", title="Gig", capacity=2)
    (listing,) = dibs.say(ann, "/pools")
    dibs.press(ann, "claim:gig", listing)
    assert buttons(ann.messages[0]) == {"Claim: Gig": "claim:gig"}
    post = {"message_id": 1, "date": 1, "chat": {"id": -100, "type": "channel"}}
    claim = Claim.objects.get()
    assert "out of date" in dibs.press(ann, f"giveup:{claim.pk}:granted", post)["text"]
    assert not Message.objects.filter(kind="tidy").exists()


def test_a_bare_cancel_offers_what_can_be_given_up(dibs, ann, seat):
    create_pool("keys", "test", codes=["K-1"])
    dibs.say(ann, "/claim keys")
    (which,) = dibs.say(ann, "/cancel")
    assert buttons(which) == {"Give up: Gig": f"cancel:{seat.pk}:granted"}
    dibs.say(ann, "/cancel gig")
    assert "nothing that can be cancelled" in dibs.say(ann, "/cancel")[0]["text"]
