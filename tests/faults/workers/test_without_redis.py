from collections import Counter

import pytest

from bot.models import Chore
from tests.faults.workers.rig import queue_replies, received, wait_for_a_sweep, wait_settled
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


@pytest.mark.parametrize("pool", ["threads", pytest.param("prefork", marks=pytest.mark.long)])
def test_a_running_worker_carries_on_without_redis(deployment, telegram, redis, pool):
    """There is no beat, so its sender is asleep, as after a minute with no wake-up."""
    deployment.env["CELERY_BROKER_URL"] = redis.url
    worker = deployment.start_celery("worker", f"--pool={pool}", "--concurrency=2")
    wait_until(Chore.objects.filter(pk="webhook").exists, 120)
    redis.stop()
    worker.wait_output("Connection refused")

    Chore.objects.all().delete()
    queue_replies(telegram, [1, 2, 3])
    wait_for_a_sweep()
    wait_until(Chore.objects.filter(pk="prune").exists, 120)
    wait_settled()
    assert received(telegram) == Counter([1, 2, 3])
    redis.start()
    assert worker.stop() == 0


@pytest.mark.long
@pytest.mark.parametrize("pool", ["threads", "prefork"])
def test_a_worker_that_starts_without_redis_works_and_stops(deployment, telegram, redis, pool):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    redis.stop()
    queue_replies(telegram, [1, 2, 3])
    worker = deployment.start_celery("worker", f"--pool={pool}", "--concurrency=2")
    for chore in ("webhook", "prune"):
        wait_until(Chore.objects.filter(pk=chore).exists, 120)
    wait_settled()
    assert received(telegram) == Counter([1, 2, 3])
    assert worker.stop() == 0
