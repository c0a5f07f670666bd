"""A real server whose PostgreSQL is stopped, or takes connections and never answers.

The tests add up what a request is prepared to wait. `make bench ARGS=outage` has the clock.
"""

import json
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

import psycopg
import pytest
from django.db import OperationalError, connection
from django.test import Client
from psycopg_pool import PoolTimeout

from bot.inbox import webhook
from bot.inbox.intake import NotStored
from config.database import base
from config.rehearsal.deployment import Deployment
from config.rehearsal.pgbouncer import PgBouncer
from config.rehearsal.postgres import Postgres
from pools.kit import probing
from tests.hosts.rig import ask
from tests.support.outages import frozen, stopped
from tests.support.waiting import wait_until

PROMISED_SECONDS = 3


@pytest.mark.long
@pytest.mark.postgresql
@pytest.mark.parametrize("pooled", [False, True])
def test_an_outage_gives_503s_and_nothing_is_lost(tmp_path, pooled):
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        url = postgres.create_database()
        if pooled:
            url = stack.enter_context(PgBouncer(postgres)).url(url)
        deployment = stack.enter_context(Deployment(tmp_path, url, DIBS_PGBOUNCER=str(pooled)))
        deployment.run("migrate", check=True, timeout=600)
        port = deployment.serve().port
        headers = {
            "X-Telegram-Bot-Api-Secret-Token": deployment.webhook_secret,
            "Authorization": "Bearer any",
        }

        def status_of(path, update_id=None):
            body = update_id and json.dumps({"update_id": update_id})
            return ask(port, path, body, headers)[0]

        def deliver(update_id):
            return status_of("/telegram/webhook/", update_id)

        for first, outage in ((100, stopped), (200, frozen)):
            assert deliver(first) == 200
            refused = range(first + 1, first + 41)
            with outage(postgres), ThreadPoolExecutor(40) as crowd:
                answers = list(crowd.map(deliver, refused))
                if outage is stopped and not pooled:
                    answers += map(
                        status_of, ["/healthz", "/api/v1/pools/", "/metrics", "/draws/a/"]
                    )
            assert set(answers) == {503}
            for update_id in refused:
                wait_until(lambda again=update_id: deliver(again) == 200, 60)
        assert deployment.sql("SELECT count(*) FROM bot_seenupdate") == [(82,)]
        # The server has noted the outage, so that offers and holds get their time back.
        wait_until(lambda: deployment.sql("SELECT 1 FROM pools_uptime WHERE back_at > down_since"))


@pytest.fixture
def waits(monkeypatch):
    """Takes the limit of each wait for a probe, which then runs out at once."""
    limits = []

    def run_out(futures, seconds, *when):
        limits.append(seconds)
        return wait(futures, 0, *when)

    for module in (webhook, base):
        monkeypatch.setattr(module, "wait", run_out)
    return limits


class Slow(Future):
    """A commit that outlasts several waits."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def result(self, timeout):
        self.waits.append(timeout)
        if sum(self.waits) < 10:
            raise TimeoutError
        return {"text": "You got it"}


@pytest.mark.postgresql
def test_the_webhook_gives_a_database_that_is_down_under_three_seconds(db, monkeypatch, waits):
    (refused := Future()).set_result("Connection refused")
    monkeypatch.setattr(probing, "probe", lambda params: refused)
    monkeypatch.setattr(webhook, "_stored_at", 0)
    with pytest.raises(NotStored):
        webhook.wait_for_commit(Slow(waits))
    assert len(waits) == 2 and sum(waits) < PROMISED_SECONDS


@pytest.mark.postgresql
def test_the_webhook_waits_for_a_database_that_is_too_busy_to_connect(db, monkeypatch, waits):
    monkeypatch.setattr(probing, "probe", lambda params: Future())
    monkeypatch.setattr(webhook, "_stored_at", 0)
    assert webhook.wait_for_commit(Slow(waits)) == {"text": "You got it"}


def test_a_connection_that_times_out_is_no_refusal(monkeypatch):
    def time_out(**params):
        raise psycopg.errors.ConnectionTimeout

    monkeypatch.setattr(psycopg, "connect", time_out)
    monkeypatch.setattr(probing, "_latest", None)
    assert probing.probe({}).result(30) == ""


@pytest.mark.postgresql
def test_a_page_gives_a_database_that_is_down_under_three_seconds(db, monkeypatch, waits):
    def never_connects(timeout=None):
        waits.append(timeout or connection.pool.timeout)
        raise PoolTimeout

    (refused := Future()).set_result("Connection refused")
    monkeypatch.setattr(probing, "probe", lambda params: refused)
    monkeypatch.setattr(connection.pool, "getconn", never_connects)
    with pytest.raises(psycopg.OperationalError, match="Connection refused"):
        connection.get_new_connection(connection.get_connection_params())
    assert len(waits) == 2 and sum(waits) < PROMISED_SECONDS


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (ValueError, 500)])
def test_a_page_tells_an_absent_database_from_a_fault(monkeypatch, error, status):
    def fail(rows):
        raise error

    monkeypatch.setattr("django.db.models.QuerySet._fetch_all", fail)
    assert Client(raise_request_exception=False).get("/draws/a/").status_code == status
