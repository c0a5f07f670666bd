"""Two workers reach a reminder, or a series' next date, and the one that has begun is killed."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from bot.events.models import Mailing
from bot.models import Contact, Message
from bot.outbox import pacing
from pools.audit import audit
from pools.events import series
from pools.lifecycle import create_pool
from pools.models import Event, Holder, Pool
from tests.faults.workers.rig import wait_for_a_sweep, wait_settled
from tests.pools.rig import ACTOR, claims_of
from tests.support.waiting import WAITERS, wait_until

pytestmark = pytest.mark.postgresql

PEOPLE = range(1, 21)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# A trigger that waits for the test's lock holds a worker up after its writes, before its commit.
HOLD_UP = """
    CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(16); RETURN NULL; END';
    CREATE TRIGGER hold_up AFTER INSERT ON {} EXECUTE FUNCTION hold_up()
"""


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def waiters():
    return len(sql(WAITERS.replace("SELECT 1", "SELECT DISTINCT pid")))


@pytest.fixture
def kill_after_writing(deployment):
    def kill(table):
        sql(HOLD_UP.format(table))
        with transaction.atomic():
            sql("SELECT pg_advisory_xact_lock(16)")
            first = deployment.start("work")
            wait_until(lambda: waiters() == 1, 90)
            deployment.start("work")
            wait_until(lambda: waiters() == 2, 90)
            first.kill()

    yield kill
    sql("DROP FUNCTION IF EXISTS hold_up CASCADE")
    assert audit() == []


def test_one_reminder(kill_after_writing, telegram):
    now = timezone.now()
    pool = create_pool("meetup", ACTOR, capacity=20, starts_at=now + HOUR, remind_seconds=[7200])
    claims_of(pool, *PEOPLE)
    Event.objects.update(at=now - DAY)
    for holder in Holder.objects.all():
        telegram.person(holder.telegram_id, started=True)
        Contact.objects.create(holder=holder, chat_id=holder.telegram_id)

    # A killed sender's calls in flight become unknown, which `test_work.py` covers.
    pacing.pause_sending(ACTOR)
    kill_after_writing("bot_message")
    wait_until(Mailing.objects.filter(is_done=True).exists, 60)
    pacing.resume_sending()
    wait_settled()
    wait_for_a_sweep()
    told = Counter(call.params["chat_id"] for call in telegram.calls_to("sendMessage"))
    assert told == dict.fromkeys(PEOPLE, 1) and Message.objects.count() == len(PEOPLE)


def test_one_next_date(kill_after_writing, time_machine):
    start = timezone.now() - HOUR
    time_machine.move_to(start - HOUR)
    series.repeat(create_pool("meetup", ACTOR, starts_at=start), "FREQ=DAILY", ACTOR)
    time_machine.move_to(start + HOUR)
    assert Pool.objects.count() == 2

    kill_after_writing("pools_event")
    wait_until(lambda: Pool.objects.count() > 2, 60)
    wait_for_a_sweep()
    dates = list(Pool.objects.order_by("pk"))
    assert [each.starts_at for each in dates] == [start, start + DAY, start + 2 * DAY]
    # The killed worker had written the date too, under the id in between.
    assert dates[2].pk == dates[1].pk + 2
