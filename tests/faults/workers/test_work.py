"""Real `work` processes, killed at the worst moment."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.models import Attempt, Contact, Message, Pace
from bot.outbox import pacing
from bot.sandbox import Cut, Error
from pools.models import Holder, Uptime
from pools.operating import release
from tests.faults.workers.rig import (
    chats,
    hold_a_call,
    kill,
    queue_replies,
    received,
    wait_for_a_sweep,
    wait_settled,
)
from tests.pools.rig import ACTOR, claims_of, make_pool, standing
from tests.support.driver import buttons
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


def test_cut_calls_and_killed_workers_send_nothing_twice(deployment, telegram):
    everyone = set(range(1, 301))
    queue_replies(telegram, everyone)
    telegram.person(300).block(deliver=False)
    telegram.fail_randomly("sendMessage", Cut(accepted=True), 0.1)
    orphans = set()
    for _ in range(2):
        wait_for_the_call = hold_a_call(telegram, after=40)
        workers = [deployment.start("work") for _ in range(2)]
        wait_for_the_call()
        orphans |= kill(workers)
    deployment.start("work")
    wait_settled()

    calls = telegram.calls_to("sendMessage")
    cut = {call.params["chat_id"] for call in calls if not call.status}
    assert len(cut) > 15
    assert len(orphans) >= 2
    assert set(Counter(call.params["chat_id"] for call in calls).values()) == {1}
    assert chats("unknown") == cut | orphans
    assert chats("failed") == {300} - cut - orphans
    assert chats("sent") == everyone - {300} - cut - orphans <= received(telegram).keys()


def test_a_long_429_pauses_every_worker_across_a_restart(deployment, telegram):
    deployment.env["TELEGRAM_SEND_RATE"] = "30"
    workers = [deployment.start("work") for _ in range(3)]
    for worker in workers:
        worker.wait_output("Working.")
    telegram.fail("sendMessage", Error(429, retry_after=2282), after=30, times=2)
    queue_replies(telegram, range(1, 101))
    wait_until(lambda: Pace.objects.filter(trouble="flooded").exists())
    assert [worker.stop() for worker in workers] == [0, 0, 0]

    deployment.env["TELEGRAM_SEND_RATE"] = "200"
    for worker in [deployment.start("work") for _ in range(3)]:
        worker.wait_output("Working.")
    wait_for_a_sweep()
    wait_for_a_sweep()
    pace = Pace.current()
    assert 2280 <= (pace.wait_until - pace.trouble_since).total_seconds() <= 2282
    assert not Attempt.objects.filter(started_at__gt=pace.trouble_since + pacing.HORIZON).exists()
    assert chats("queued")

    now = timezone.now()
    Attempt.objects.filter(busy_until__gt=now).update(busy_until=now)
    Message.objects.filter(due_at__gt=now).update(due_at=now)
    Pace.objects.update(wait_until=now)
    wait_settled()
    assert received(telegram) == Counter(range(1, 101))
    assert len(chats("sent")) == 100
    assert len(telegram.calls_to("sendMessage")) == 102


def test_a_broadcast_survives_a_pause_and_a_kill(deployment, telegram):
    people = [telegram.person(number, started=True).id for number in range(1, 301)]
    holders = Holder.objects.bulk_create(Holder(key=Holder.key_of(each)) for each in people)
    Contact.objects.bulk_create(Contact(holder=h, chat_id=h.telegram_id) for h in holders)
    broadcast = running.save_draft("news", "Hello all", "command")
    running.start(broadcast)
    deployment.env["TELEGRAM_SEND_RATE"] = "100"
    worker = deployment.start("work")

    wait_until(lambda: len(received(telegram)) >= 100)
    running.pause(broadcast)
    wait_for_a_sweep()
    wait_until(lambda: not chats("sending"))
    at_the_pause = len(received(telegram))
    wait_for_a_sweep()
    assert len(received(telegram)) == at_the_pause < 300

    wait_for_the_call = hold_a_call(telegram, after=200 - at_the_pause)
    running.resume(broadcast)
    wait_for_the_call()
    orphans = kill([worker])
    deployment.start("work")
    wait_until(Broadcast.objects.filter(state="done").exists)

    assert set(received(telegram).values()) == {1}
    assert chats("unknown") == orphans != set()
    assert chats("sent") == set(people) - orphans <= received(telegram).keys()
    assert sum(Broadcast.objects.get().totals.values()) == 300


@pytest.mark.long
def test_an_accept_pressed_while_the_poller_is_dead_counts(deployment, telegram):
    pool = make_pool(waitlist=True, offer_seconds=600)
    ann = telegram.person(1)
    (first,) = claims_of(pool, 9)
    poller, _ = deployment.start("poll"), deployment.start("work")
    ann.say("/claim drop")
    wait_until(lambda: standing(pool).get(1) == "waiting")
    claims_of(pool, 2)
    release(first, ACTOR)
    wait_until(lambda: "accept" in str(ann.messages[-1:]))
    wait_until(pool.claims.filter(expires_at__isnull=False).exists)

    poller.kill()
    pool.claims.filter(state="offered").update(expires_at=timezone.now() + timedelta(seconds=1))
    ann.press(next(data for data in buttons(ann.messages[-1]).values() if "accept" in data))
    wait_until(lambda: timezone.now() - Uptime.objects.get().listening_at > timedelta(seconds=5))
    deployment.start("poll")
    wait_until(lambda: standing(pool).get(1) != "offered")
    assert standing(pool) == {1: "granted", 2: "waiting"}
