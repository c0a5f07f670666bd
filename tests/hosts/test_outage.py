"""A real server whose PostgreSQL is stopped, or takes connections and never answers."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from django.db import OperationalError
from django.test import Client

from config.rehearsal.deployment import Deployment
from config.rehearsal.pgbouncer import PgBouncer
from config.rehearsal.postgres import Postgres
from tests.hosts.rig import ask
from tests.support.waiting import wait_until

PROMISED_SECONDS = 3


@contextmanager
def stopped(postgres):
    postgres.crash()
    yield
    postgres.start()


@contextmanager
def frozen(postgres):
    parent = postgres._server.pid
    os.kill(parent, signal.SIGSTOP)
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()

    def tell_children(number):
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)

    tell_children(signal.SIGSTOP)
    try:
        yield
    finally:
        tell_children(signal.SIGCONT)
        os.kill(parent, signal.SIGCONT)


@pytest.mark.long
@pytest.mark.postgresql
@pytest.mark.parametrize("pooled", [False, True])
def test_the_503_comes_within_three_seconds_and_nothing_is_lost(tmp_path, pooled):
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

        def timed(path, update_id=None):
            started = time.monotonic()
            body = update_id and json.dumps({"update_id": update_id})
            return ask(port, path, body, headers)[0], time.monotonic() - started

        def deliver(update_id):
            return timed("/telegram/webhook/", update_id)

        for first, outage in ((100, stopped), (200, frozen)):
            assert deliver(first)[0] == 200
            refused = range(first + 1, first + 41)
            with outage(postgres), ThreadPoolExecutor(20) as crowd:
                answers = list(crowd.map(deliver, refused))
                if outage is stopped and not pooled:
                    answers += map(timed, ["/healthz", "/api/v1/pools/", "/metrics", "/draws/a/"])
            assert {status for status, _ in answers} == {503}
            assert max(seconds for _, seconds in answers) < PROMISED_SECONDS
            for update_id in refused:
                wait_until(lambda again=update_id: deliver(again)[0] == 200, 60)
        assert deployment.sql("SELECT count(*) FROM bot_seenupdate") == [(82,)]


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (ValueError, 500)])
def test_a_page_tells_an_absent_database_from_a_fault(monkeypatch, error, status):
    def fail(slug):
        raise error

    monkeypatch.setattr("bot.public.views.find_pool", fail)
    assert Client(raise_request_exception=False).get("/draws/a/").status_code == status
