import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from bot.sandbox import Sandbox
from config.rehearsal.checker import check
from config.rehearsal.deployment import Deployment
from config.rehearsal.drop import Drop, Plan
from config.rehearsal.postgres import Postgres
from config.rehearsal.processes import LOOPBACK
from config.rehearsal.stage import Stage
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


def deliver(stage, update):
    headers = {"X-Telegram-Bot-Api-Secret-Token": stage.deployment.webhook_secret}
    with closing(HTTPConnection(LOOPBACK, stage.server.port, timeout=60)) as connection:
        connection.request("POST", "/telegram/webhook/", json.dumps(update), headers)
        return connection.getresponse().status


@pytest.mark.long
def test_a_rush_survives_a_crash_of_postgresql(tmp_path):
    with (
        Postgres(durable=True) as postgres,
        Sandbox() as sandbox,
        Deployment(tmp_path, postgres.create_database()) as deployment,
    ):
        stage = Stage(deployment, sandbox)
        stage.run("migrate")
        drop = Drop(stage, Plan(people=400, slots=30, seed=1, faults=()))
        started = list(deployment.processes)
        drop.rush(arrivals=300)
        postgres.crash()

        assert sandbox.acknowledged
        assert sandbox.pending_updates
        assert deliver(stage, {"update_id": 1}) == 503

        postgres.start()
        wait_until(stage.server.healthy)
        drop.rush()
        records = drop.finish()

    *lasting, closing_the_giveaway = deployment.processes
    assert lasting == started
    assert "drawnow" in closing_the_giveaway.command
    assert {name: found for name, found in check(records).items() if found} == {}
