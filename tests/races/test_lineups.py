"""A lineup's rules under real concurrency. Each guard has a twin without it, which goes wrong."""

import random
import threading
from functools import partial
from itertools import count

import pytest
from django.db import OperationalError, transaction
from django.db.models import F

from pools import queries
from pools.audit import audit
from pools.books import Books
from pools.deadlines import lapse_overdue
from pools.lifecycle import find_pool
from pools.lineups import books
from pools.lineups.changing import switch
from pools.models import Claim, Lineup, Pool
from pools.operating import release
from tests.lineups.rig import ACTOR, cancel, claim, has, lineup_of, live, replay
from tests.pools.api.caller import Caller
from tests.pools.rig import pay
from tests.races.test_intake import commit
from tests.support.load import channel_press
from tests.support.waiting import someone_waits_for_a_lock, wait_until

pytestmark = pytest.mark.postgresql


def test_a_crowd_in_the_bot_and_the_api_breaks_no_rule_and_never_deadlocks(race, telegram):
    """Neither `record` nor the API repeats a transaction, so a deadlock would show here."""
    tickets = lineup_of("tickets", "abc", {"capacity": 3, "waitlist": True}, capacity=7)
    priced = {"capacity": 2, "waitlist": True, "price_stars": 5, "offer_seconds": 600}
    workshops = lineup_of("workshops", "xy", priced, needs=tickets)
    dice, api, numbers = random.Random(3), Caller("shop"), count()
    people = [telegram.person(number, started=True) for number in range(1, 11)]
    for person in people[:4]:
        claim(person.id, "abc"[person.id % 3]), claim(person.id, "xy"[person.id % 2])

    def own(person, **filters):
        return Claim.objects.filter(holder__key=f"tg:{person.id}", **filters).order_by("pk")[:1]

    def in_a_batch(person, slug):
        others = people[person.id % 4 :: 4]
        lines = [f"/claim {name}" for name in (slug, *"yb")]
        commit(*[each.say(line, deliver=False) for each, line in zip(others, lines, strict=False)])

    def switches_in_the_bot(person, slug):
        for old in own(person, state__in=Claim.TAKING):
            press = channel_press(10**6 + next(numbers), person.id, slug)
            press["callback_query"]["data"] = f"swap:{old.pk}:{slug}"
            commit(press)

    def claims_by_api(person, slug):
        assert api.claim(f"tg:{person.id}", slug).status_code in (200, 201, 409)

    def switches_by_api(person, slug):
        for old in own(person, state__in=Claim.TAKING):
            assert api.post(f"claims/{old.pk}/switch/", {"pool": slug}).status_code in (200, 409)

    def cancels(person, slug):
        transaction.atomic(cancel)(person.id, slug)

    def pays(person, slug):
        for hold in own(person, price_stars=5):
            pay(hold, f"charge {person.id}")

    def lapses(person, slug):
        with transaction.atomic():
            free = Claim.objects.filter(state="offered").select_for_update(skip_locked=True)
            Claim.objects.filter(pk__in=[each.pk for each in free[:1]]).update(
                expires_at=F("claimed_at")
            )
        lapse_overdue()

    acts = [in_a_batch, switches_in_the_bot, claims_by_api, switches_by_api] * 2
    acts += [cancels, cancels, pays, lapses]
    race(*[partial(act, dice.choice(people), dice.choice("abcabcxy")) for act in acts * 10])
    assert audit() == []
    steps = replay(tickets) + replay(workshops)
    assert steps["released", "switched"] and steps["granted", "switched"]


@pytest.fixture
def no_family_lock(monkeypatch):
    monkeypatch.setattr(queries, "lock_families", lambda ids: list(Lineup.objects.all()))


@pytest.fixture
def meeting(monkeypatch):
    """Each of two threads stops before a method until the other has come, or waits for a lock."""

    def before(owner, name):
        arrived, method = set(), getattr(owner, name)

        def hesitate(*arguments, **options):
            arrived.add(threading.get_ident())
            wait_until(lambda: len(arrived) > 1 or someone_waits_for_a_lock())
            return method(*arguments, **options)

        monkeypatch.setattr(owner, name, hesitate)

    return before


def promoted_twice_at_once(race, meeting):
    """Someone waits for two options, and a slot comes free in each."""
    lineup_of("all", "ab", {"waitlist": True})
    claim(1, "a"), claim(2, "b"), claim(3, "a"), claim(3, "b")
    ending = [partial(release, live(person, slug), ACTOR) for person, slug in ((1, "a"), (2, "b"))]
    meeting(books.FamilyBooks, "promote")
    race(*ending)
    return sorted(has(3).values())


def test_two_waitlists_do_not_take_one_person_past_the_limit(race, meeting):
    assert promoted_twice_at_once(race, meeting) == ["granted", "offered"]


def test_twin_without_the_familys_lock_they_do(race, meeting, no_family_lock):
    assert promoted_twice_at_once(race, meeting) == ["granted", "granted"]


def last_shared_seat(race, meeting):
    """The lock would hide the filter's work, so both twins go without it."""
    lineup_of("all", "ab", capacity=1)
    meeting(books, "take_shared")
    return sorted(race(partial(claim, 1, "a"), partial(claim, 2, "b")))


def test_the_filtered_update_gives_the_last_shared_seat_once(race, meeting, no_family_lock):
    assert last_shared_seat(race, meeting) == ["granted", "sold_out"]


def test_twin_that_trusts_its_read_gives_it_twice(race, meeting, no_family_lock, monkeypatch):
    def trusting(lineup, seats):
        return bool(Lineup.objects.update(remaining=lineup.remaining - seats))

    monkeypatch.setattr(books, "take_shared", trusting)
    assert last_shared_seat(race, meeting) == ["granted", "granted"]


def crossing_switches(race, meeting):
    lineup_of("all", "ab", {"capacity": 2})
    claim(1, "a"), claim(2, "b")
    moves = [(live(1, "a"), find_pool("b")), (live(2, "b"), find_pool("a"))]
    meeting(books.Family, "books_of")
    race(*[partial(switch, old, new, ACTOR) for old, new in moves])
    return has(1), has(2)


def test_switches_that_cross_do_not_deadlock(race, meeting):
    assert crossing_switches(race, meeting) == ({"b": "granted"}, {"a": "granted"})


def test_twin_without_the_familys_lock_they_deadlock(race, meeting, no_family_lock):
    with pytest.raises(OperationalError, match="deadlock"):
        crossing_switches(race, meeting)


def switch_against_a_newcomer(race, monkeypatch, move):
    """The newcomer asks for the last slot once the old one has been given up."""
    lineup_of("all", "ab")
    claim(1, "a")
    has_ended, has_asked, write = threading.Event(), threading.Event(), Books.write

    def hesitate():
        has_ended.set()
        wait_until(lambda: has_asked.is_set() or someone_waits_for_a_lock())

    def write_then_hesitate(self):
        ends = any(each.state == "released" and each.pool.slug == "a" for each in self._moved)
        write(self)
        if ends and move is by_a_switch:
            hesitate()

    def newcomer():
        assert has_ended.wait(30)
        claim(2, "b")
        has_asked.set()

    monkeypatch.setattr(Books, "write", write_then_hesitate)
    race(partial(move, hesitate), newcomer)
    return has(1), Pool.objects.get(slug="b").remaining


def by_a_switch(hesitate):
    switch(live(1, "a"), find_pool("b"), ACTOR)


def in_two_steps(hesitate):
    release(live(1, "a"), ACTOR)
    hesitate()
    claim(1, "b")


def test_a_switch_never_loses_the_seat(race, monkeypatch):
    assert switch_against_a_newcomer(race, monkeypatch, by_a_switch) == ({"b": "granted"}, 0)


def test_twin_in_two_transactions_it_is_lost(race, monkeypatch):
    assert switch_against_a_newcomer(race, monkeypatch, in_two_steps) == ({}, 0)
