"""A real worker that sleeps sees what other processes write, long before its minute is up."""

import time

import pytest

from tests.support.waiting import wait_until

pytestmark = [pytest.mark.both, pytest.mark.long]

AN_OFFER_AND_A_CLOSE = """
from datetime import timedelta
from django.utils import timezone
from bot.models import Message
from bot.outbox.queue import enqueue
from pools.operating import release
from tests.pools.rig import ACTOR, claims_of, make_pool
release(claims_of(make_pool(waitlist=True, offer_seconds=2), 1, 2)[0], ACTOR)
make_pool(slug="gift", is_draw=True, closes_at=timezone.now() + timedelta(seconds=3))
enqueue([Message(chat_id=7, kind="reply", params={"text": "Hello"})])
"""


def asleep(deployment, telegram):
    deployment.env["TELEGRAM_API_URL"] = telegram.url
    worker = deployment.start("work")
    wait_until(lambda: deployment.sql("SELECT 1 FROM bot_chore WHERE name = 'webhook'"))
    time.sleep(2)
    return worker


def test_a_message_a_deadline_and_a_close_wake_it(deployment, telegram):
    person = telegram.person(7, started=True)
    worker = asleep(deployment, telegram)
    deployment.run("shell", "-v0", "-c", AN_OFFER_AND_A_CLOSE, check=True)
    wait_until(lambda: person.messages, 15)
    wait_until(lambda: deployment.sql("SELECT 1 FROM pools_claim WHERE state = 'expired'"), 15)
    wait_until(lambda: deployment.sql("SELECT 1 FROM pools_draw"), 15)
    assert "looking for work" not in worker.output


def test_it_stops_once_a_newer_version_has_migrated(deployment, telegram):
    worker = asleep(deployment, telegram)
    deployment.sql(
        "INSERT INTO django_migrations (app, name, applied) "
        "VALUES ('pools', '9999_next', '2027-01-01')"
    )
    worker.wait_output("migrated by a newer version")
    assert worker.wait() == 0
