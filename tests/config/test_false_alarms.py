"""Starts, restarts and blips raise no warning and no alert, and a warning does not flap."""

from datetime import timedelta
from itertools import groupby

import pytest
from django.utils import timezone

from bot import registration
from bot.models import Chore
from bot.sandbox import Error
from bot.telegram.client import fetch
from config.deployment import background
from config.monitoring.alerts import mail_new_warnings
from tests.bot.shop import warnings
from tests.config.troubles import skip, work_for
from tests.config.troubles.updates import another_program_polling, poll

pytestmark = pytest.mark.usefixtures("install")


@pytest.fixture
def quiet_for(time_machine, settings, mailoutbox):
    settings.MAIL_ALERTS, settings.ALERT_EMAIL = True, "ops@example.com"

    def watch(seconds, meanwhile=lambda: None):
        for _ in range(0, seconds, 3):
            work_for(time_machine, 3, meanwhile)
            assert (warnings(), mailoutbox) == (set(), [])

    return watch


def test_a_poller_restarts(dibs, quiet_for):
    registration.delete_webhook()
    for _ in range(2):
        quiet_for(15, lambda: poll(dibs))
        quiet_for(9)


def test_after_a_night_off_the_worker_starts_before_the_poller(dibs, quiet_for, time_machine):
    registration.delete_webhook()
    quiet_for(15, lambda: poll(dibs))
    skip(time_machine, 8 * 3600)
    quiet_for(9)
    quiet_for(15, lambda: poll(dibs))


def test_a_deployment_goes_from_polling_to_a_webhook(dibs, quiet_for):
    registration.delete_webhook()
    quiet_for(15, lambda: poll(dibs))
    quiet_for(9)
    registration.register_webhook()
    quiet_for(15)


def test_two_pollers_overlap_while_one_replaces_the_other(dibs, quiet_for, time_machine):
    registration.delete_webhook()
    for _ in range(2):
        with another_program_polling():
            quiet_for(6, lambda: poll(dibs, 10))
        quiet_for(6, lambda: poll(dibs))
        skip(time_machine, 45)


def test_two_looks_at_the_webhook_fail(telegram, quiet_for):
    telegram.fail("getWebhookInfo", Error(502), times=2)
    quiet_for(15)
    assert telegram.fault_counts["error"] == 2


def test_the_web_server_starts_before_the_worker(quiet_for, time_machine):
    Chore.objects.update(ran_at=timezone.now() - timedelta(hours=8))
    for _ in range(4):
        mail_new_warnings()
        time_machine.move_to(timezone.now() + timedelta(seconds=3))
    quiet_for(21)


def test_a_missing_webhook_stays_on_show_while_the_worker_restarts(time_machine):
    fetch("deleteWebhook")
    work_for(time_machine, 15)
    skip(time_machine, 60)
    background.do_chores()
    assert warnings() == {"no_way_in"}


@pytest.mark.parametrize(("wait", "times"), [(90, 2), (8, 4)])
def test_the_flood_warning_comes_once_and_goes_once(dibs, telegram, time_machine, wait, times):
    """A message gets through between each two 429s."""
    shown = [False]
    for number in range(1, times + 1):
        telegram.fail("sendMessage", Error(429, retry_after=wait))
        dibs.say(person := telegram.person(number), "/help")
        while not telegram.calls_to("sendMessage")[-1].accepted:
            shown.append("flood_wait" in warnings())
            skip(time_machine, wait / 3)
            dibs.drain()
        assert person.messages
        shown.append("flood_wait" in warnings())
    skip(time_machine, 61)
    shown.append("flood_wait" in warnings())
    assert [state for state, _ in groupby(shown)] == [False, True, False]


def test_a_short_429_now_and_then_is_no_flood(dibs, telegram, time_machine):
    for number in range(1, 7):
        telegram.fail("sendMessage", Error(429, retry_after=5))
        dibs.say(telegram.person(number), "/help")
        assert warnings() == set()
        skip(time_machine, 70)
        dibs.drain()
