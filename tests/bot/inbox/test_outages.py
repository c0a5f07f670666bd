"""An outage of Dibs's, or a wrong clock, does not use up anybody's time."""

import socket
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from bot import registration
from bot.inbox import reception
from bot.inbox.polling import Poller
from bot.telegram.client import fetch
from config.database.base import DatabaseWrapper
from config.monitoring import health
from pools import outages
from pools.kit import clock
from pools.models import Uptime
from pools.operating import release
from tests.bot.shop import HOLD_SECONDS, payment_states, warnings
from tests.pools.rig import ACTOR, ask, claims_of, fresh, make_pool, standing
from tests.support.driver import buttons
from tests.support.waiting import wait_until

OFFER_SECONDS = 600


@pytest.fixture
def time(dibs, time_machine):
    time_machine.move_to(timezone.now(), tick=False)

    class Time:
        def down(self, seconds):
            time_machine.shift(seconds)

        def up(self, seconds):
            time_machine.shift(seconds)
            Uptime.objects.update(listening_at=timezone.now())
            dibs.sweep()

    outages.note_listening()
    return Time()


@pytest.fixture
def offer(dibs, ann, bob, time, time_machine):
    """Ann has an offer, and Bob is next in line."""
    pool = make_pool(waitlist=True, offer_seconds=OFFER_SECONDS)
    (first,) = claims_of(pool, 9)
    for person in (ann, bob):
        dibs.say(person, "/claim drop")
    release(first, ACTOR)
    for _ in range(3):
        time.up(1)
        dibs.drain()
    assert standing(pool) == {1: "offered", 2: "waiting"}
    return pool.claims.get(state="offered")


@pytest.mark.parametrize("first_to_return", ["the press", "the worker", "the server"])
def test_an_accept_that_waited_at_telegram_counts(dibs, ann, time, offer, first_to_return):
    time.up(OFFER_SECONDS - 30)
    (accept,) = [data for data in buttons(ann.messages[-1]).values() if "accept" in data]
    press = ann.press(accept, ann.messages[-1], deliver=False)
    time.down(90)
    if first_to_return == "the server":
        outages.note_listening()
        time.up(60)
    elif first_to_return == "the worker":
        dibs.sweep()
    dibs.post(press)
    assert standing(offer.pool) == {1: "granted", 2: "waiting"}


@pytest.mark.parametrize(("down", "given_back"), [(20, 25), (300, 305), (86_400, OFFER_SECONDS)])
def test_the_time_that_was_lost_is_given_back_once(time, offer, down, given_back):
    time.up(OFFER_SECONDS - 10)
    time.down(down)
    outages.note_listening()
    time.up(given_back - 1)
    assert standing(offer.pool)[1] == "offered"
    time.up(2)
    assert standing(offer.pool) == {2: "offered"}


def test_an_offer_that_ran_out_before_the_outage_gets_nothing(time, offer):
    time.down(OFFER_SECONDS + 5)
    Uptime.objects.update(listening_at=timezone.now())
    time.down(300)
    outages.note_listening()
    time.up(0)
    assert standing(offer.pool) == {2: "offered"}


def test_an_outage_long_before_the_deadline_changes_nothing(time, offer):
    time.down(60)
    outages.note_listening()
    time.up(OFFER_SECONDS - 59)
    assert standing(offer.pool) == {2: "offered"}


def test_a_second_crash_does_not_hide_the_first(time, offer):
    for seconds in (OFFER_SECONDS + 60, 30):
        time.down(seconds)
        outages.note_listening()
    time.up(60)
    assert standing(offer.pool)[1] == "offered"


def test_a_payment_that_waited_at_telegram_gets_its_seat(shop, dibs, ann, time_machine):
    invoice = shop.invoice(ann)
    shop.checkout(ann, invoice)
    payment = ann.charge(invoice, deliver=False)
    outages.note_listening()
    time_machine.shift(HOLD_SECONDS + 60)
    assert ask(shop.pool, 2).refusal == "sold_out"
    dibs.post(payment)
    assert (standing(shop.pool), payment_states()) == ({1: "granted"}, ["kept"])


def test_while_updates_are_polled_for_only_the_poller_counts(dibs, time):
    reception.note_polling()
    time.down(60)
    health.note_listening()
    assert outages.listened_until(timezone.now()) == timezone.now() - timedelta(seconds=60)
    Poller(dibs.intake, threading.Event()).step(0)
    assert outages.listened_until(timezone.now()) == timezone.now()


def test_an_offer_does_not_run_out_behind_a_broken_proxy(dibs, telegram, ann, time, offer):
    def seconds_pass(seconds):
        time.down(seconds)
        health.note_listening()
        dibs.sweep()

    time.up(OFFER_SECONDS - 30)
    with socket.socket() as nobody_listens:
        nobody_listens.bind(("127.0.0.1", 0))
        fetch("setWebhook", url=f"http://127.0.0.1:{nobody_listens.getsockname()[1]}/")
        (accept,) = [data for data in buttons(ann.messages[-1]).values() if "accept" in data]
        press = ann.press(accept, ann.messages[-1])
        wait_until(lambda: "last_error_date" in registration.refresh_profile().webhook)
        fetch("deleteWebhook")
    for _ in range(30):
        seconds_pass(3)
    assert fresh(offer).state == "offered"

    dibs.post(press)
    assert fresh(offer).state == "granted"
    seconds_pass(1)
    assert outages.listened_until(timezone.now()) == timezone.now()


@pytest.mark.postgresql
@pytest.mark.parametrize("seconds", [-30, 30])
def test_deadlines_go_by_the_databases_clock(db, monkeypatch, time_machine, seconds):
    pool, truly = make_pool(price_stars=5, hold_seconds=25), timezone.now()
    monkeypatch.setattr(clock, "_correction", timedelta())
    monkeypatch.setattr(DatabaseWrapper, "_next_comparison", 0)
    monkeypatch.setitem(connection.settings_dict, "FOLLOW_CLOCK", True)
    monkeypatch.setattr("socket.gethostname", lambda: "worker-2")
    time_machine.move_to(truly + timedelta(seconds=seconds))
    connection.init_connection_state()

    (hold,) = claims_of(pool, 1)
    assert 24 < (fresh(hold).expires_at - truly).total_seconds() < 35
    assert ask(pool, 2).refusal == "sold_out"
    health.report_clock()
    assert "wrong_clock:worker-2" in warnings()


def test_a_slow_answer_does_not_make_a_right_clock_look_wrong(monkeypatch):
    monkeypatch.setattr(clock, "_correction", timedelta())
    now = timezone.now()
    clock.compare(now, now + timedelta(seconds=19), now + timedelta(seconds=20))
    assert clock.correction() == timedelta()
