import pytest
from celery import Celery
from redis import Redis

from config import celery
from tests.support.waiting import wait_until


def test_beat_leaves_no_backlog_for_a_worker_that_is_away(redis):
    app = Celery(broker=redis.url, set_as_current=False)
    shared = ("beat_schedule", "task_default_queue", "broker_transport_options")
    app.conf.update({name: celery.app.conf[name] for name in shared}, result_expires=None)
    beat = celery.Scheduler(app)

    def beat_for(seconds):
        for entry in [*beat.schedule.values()] * seconds:
            beat.apply_entry(entry, beat.producer)

    with Redis.from_url(redis.url) as client:
        beat_for(30)
        assert client.llen("dibs:dibs") == celery.MOST_WAITING
        client.delete("dibs:dibs")
        beat_for(1)
        assert client.llen("dibs:dibs") == len(beat.schedule)
    beat.connection.release()


@pytest.mark.long
@pytest.mark.postgresql
def test_a_worker_that_returns_starts_at_once(deployment, redis):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    beat = deployment.start_celery("beat")
    with Redis.from_url(redis.url) as client:

        def looks():
            return client.info("commandstats").get("cmdstat_llen", {}).get("calls", 0)

        wait_until(lambda: client.llen("dibs:dibs") >= celery.MOST_WAITING, 120)
        # Each look is one LLEN for each of four priorities, so this is fifteen rounds of beat.
        before = looks()
        wait_until(lambda: looks() - before > 15 * 2 * 4, 120)
        assert client.llen("dibs:dibs") == celery.MOST_WAITING

    worker = deployment.start_celery("worker")
    for _ in "12":
        deployment.sql("DELETE FROM bot_chore WHERE name = 'heartbeat'")
        wait_until(lambda: deployment.sql("SELECT 1 FROM bot_chore WHERE name = 'heartbeat'"), 120)
    assert "revoked" not in worker.output and "Traceback" not in worker.output + beat.output
