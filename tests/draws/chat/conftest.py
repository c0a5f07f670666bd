import re
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.posts.publishing import announce
from config.monitoring.figures import read_figures
from config.monitoring.warnings import find_warnings
from pools.audit import audit
from pools.draws import algorithm, running, sealing
from pools.draws.models import Draw
from pools.lifecycle import create_pool
from pools.models import Claim, Pool

CHANNEL = -1001000000009


class Giveaway:
    """The giveaway `gift`, posted in a channel, as its entrants meet it."""

    def __init__(self, dibs, clock):
        self.dibs, self.telegram, self.clock = dibs, dibs.telegram, clock
        self.people = []
        self.telegram.add_chat(CHANNEL)

    def open(self, **terms):
        prizes = {} if "codes" in terms else {"capacity": 1}
        closing = {"title": "Gift", "closes_at": timezone.now() + timedelta(days=1)}
        create_pool("gift", "test", is_draw=True, **prizes | closing | terms)
        announce(self.pool, CHANNEL, "test")
        self.dibs.drain()
        return self

    @property
    def pool(self):
        return Pool.objects.get(slug="gift")

    @property
    def post(self):
        return self.telegram.messages(CHANNEL)[0]

    def person(self, name=None, *, started=False):
        person = self.telegram.person(100 + len(self.people), name)
        person.join(CHANNEL, deliver=False)
        self.people.append(person)
        if started:
            self.dibs.post(person.say("/start", deliver=False))
        return person

    def enter(self, count, *, started=True):
        for _ in range(count):
            person = self.person(started=started)
            self.dibs.post(person.press("claim:gift", self.post, deliver=False))
        self.dibs.drain()
        return self

    def press(self, person):
        return self.dibs.press(person, "claim:gift", self.post)

    def wait(self, seconds):
        self.clock.shift(seconds)
        self.work()

    def work(self):
        for draw in Draw.objects.exclude(due_at=None):
            Draw.objects.filter(pk=draw.pk).update(due_at=timezone.now())
        running.advance_all()
        self.dibs.drain()

    def seal(self):
        """Returns the people in the order that the beacon is going to give."""
        sealing.close_now(self.pool, "test")
        self.work()
        draw, entries = self.pool.draw, self.pool.claims.filter(state="entered")
        holders = {claim.ticket: claim.holder.telegram_id for claim in entries}
        randomness = algorithm.randomness_of(self.telegram.beacon.signature(draw.round))
        order = algorithm.order_of(holders, randomness, draw.digest)
        return [self.telegram.person(holders[ticket]) for ticket in order]

    def draw(self):
        order = self.seal()
        self.wait(70)
        return order

    def claim(self, person):
        return Claim.objects.get(pool__slug="gift", holder__key=f"tg:{person.id}")

    def news(self, person):
        """What they were sent besides a greeting, with their own ticket's number as N."""
        texts = [each["text"] for each in person.messages if "/pools" not in each["text"]]
        return [self.plain(person, text) for text in texts]

    def pop_up(self, person):
        return self.plain(person, self.press(person)["text"])

    def plain(self, person, text):
        return re.sub(rf"(?<=icket ){self.claim(person).ticket}\b", "N", text)


@pytest.fixture
def gift(dibs, telegram, settings, time_machine, monkeypatch):
    time_machine.move_to(time.time())
    settings.BEACON_RELAYS = {telegram.beacon_url: ""}
    settings.DIBS_BEACON_KEY = telegram.beacon.key
    monkeypatch.setattr(running, "SPELL_SECONDS", 60)
    yield Giveaway(dibs, time_machine)
    assert audit() == []
    assert [call.refusal for call in telegram.calls if call.refusal] == []


def advice():
    """What each warning advises, by its key."""
    return {concern.key: concern.advice for concern in find_warnings(read_figures())}
