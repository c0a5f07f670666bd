"""Real Celery workers and beat, on Redis and PostgreSQL."""

import signal
from collections import Counter

import pytest
from redis import Redis

from bot.models import Attempt, SeenUpdate
from bot.registration import register_webhook
from bot.sandbox import Error, Stall
from tests.faults.workers.rig import (
    chats,
    hold_a_call,
    queue_replies,
    received,
    wait_for_a_sweep,
    wait_settled,
)
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


@pytest.mark.long
def test_a_broker_that_stops_empties_or_hangs_loses_nothing(deployment, telegram, redis, settings):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    settings.PUBLIC_URL = deployment.serve().url
    settings.TELEGRAM_WEBHOOK_SECRET = deployment.webhook_secret
    register_webhook()
    people = []

    def ten_people_write():
        for _ in range(10):
            people.append(len(people) + 1)
            telegram.person(people[-1]).say("/help")
        telegram.wait_delivered(30)

    def wake_ups():
        with Redis.from_url(redis.url) as client:
            return client.info("commandstats").get("cmdstat_lpush", {}).get("calls", 0)

    def work_goes_on():
        # Workers would carry on without it, so this alone shows that beat has recovered.
        before = wake_ups()
        wait_until(lambda: wake_ups() > before)
        wait_for_a_sweep()
        wait_settled()
        assert received(telegram) == Counter(people)

    # No broker can slow a webhook that never connects to one.
    with Redis.from_url(redis.url) as client:
        connections = client.info()["total_connections_received"]
        ten_people_write()
        assert client.info()["total_connections_received"] == connections

    redis.stop()
    celery = [deployment.start_celery(role) for role in ("beat", "beat", "worker", "worker")]
    ten_people_write()
    for process in celery:
        process.wait_output("Connection refused")
    wait_settled()
    redis.start()
    work_goes_on()

    with Redis.from_url(redis.url) as client:
        client.flushall()
    ten_people_write()
    work_goes_on()

    redis.freeze()
    ten_people_write()
    celery[0].wait_output("Timeout")
    redis.thaw()
    work_goes_on()

    redis.restart()
    ten_people_write()
    work_goes_on()

    assert all(process.running for process in celery)
    assert SeenUpdate.objects.filter(state="handled", redeliveries=0).count() == len(people)
    assert Attempt.objects.count() == len(people)


@pytest.mark.parametrize("pool", ["threads", "prefork"])
def test_a_worker_sends_once_and_finishes_its_calls_on_sigterm(deployment, telegram, redis, pool):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    wait_for_the_call = hold_a_call(telegram, after=50, seconds=3)
    queue_replies(telegram, range(1, 1001))
    deployment.start_celery("beat")
    worker = deployment.start_celery("worker", f"--pool={pool}", "--concurrency=2")
    wait_for_the_call()

    assert worker.stop(signal.SIGTERM) == 0
    assert set(Attempt.objects.values_list("result", flat=True)) == {"sent"}
    assert received(telegram) == Counter(chats("sent"))
    assert len(chats("sent")) + len(chats("queued")) == 1000
    assert "Traceback" not in worker.output


def test_no_outcome_of_a_call_puts_the_token_in_a_log(deployment, telegram, redis):
    """The `deployment` fixture looks for the token; this gives it every kind of line to search."""
    deployment.env.update(CELERY_BROKER_URL=redis.url, TELEGRAM_READ_TIMEOUT="2")
    telegram.fail("sendMessage", Error(500))
    telegram.fail("sendMessage", Stall(60), after=1)
    telegram.refuse_connections()
    queue_replies(telegram, [1, 2, 3])
    deployment.start_celery("beat", "--loglevel=DEBUG")
    worker = deployment.start_celery("worker", "--loglevel=DEBUG")
    worker.wait_output("unreachable ClientConnectorError")
    telegram.accept_connections()
    wait_until(lambda: len(chats("unknown")) == 2 and chats("sent"))
    assert "Internal Server Error" in worker.output
    assert "no answer in 2 s" in worker.output


def test_celery_refuses_to_start_without_a_broker(deployment):
    for process in [deployment.start_celery(role) for role in ("worker", "beat")]:
        assert process.wait() == 1
        assert process.output.splitlines()[-1].startswith("CELERY_BROKER_URL is not set.")
