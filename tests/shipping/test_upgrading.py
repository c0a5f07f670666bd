"""`migrate` beside other processes, and a process on a schema that is not its own."""

from contextlib import closing

import psycopg
import pytest

from tests.hosts.rig import ask, claim_by_webhook
from tests.support.waiting import wait_until

pytestmark = pytest.mark.long

REFUSAL = "another process is using the database"


@pytest.mark.both
def test_migrate_waits_for_a_live_server_and_not_for_a_killed_one(deployment):
    server = deployment.serve()
    deployment.run("migrate", check=True)
    refused = deployment.run("migrate", "sessions", "zero")
    assert refused.returncode == 1 and REFUSAL in refused.stderr
    assert server.healthy() and deployment.sql("SELECT * FROM django_session") == []
    server.kill()
    deployment.run("migrate", "sessions", "zero", check=True)


@pytest.mark.postgresql
def test_a_nameless_connection_counts_only_while_it_can_be_an_older_dibs(deployment):
    with closing(psycopg.connect(deployment.database_url)):
        deployment.run("migrate", "config", "0004", check=True)
        assert REFUSAL in deployment.run("migrate").stderr
        deployment.run("migrate", "--ignore-running", check=True)


@pytest.mark.both
def test_processes_stop_working_on_a_newer_versions_schema(deployment):
    server, worker = deployment.serve(), deployment.start("work")
    wait_until(lambda: deployment.sql("SELECT 1 FROM bot_chore WHERE name = 'heartbeat'"))
    deployment.sql(
        "INSERT INTO django_migrations (app, name, applied) VALUES ('bot', '9999', '2030-01-01')"
    )
    wait_until(lambda: ask(server.port, "/healthz")[0] == 503)
    assert claim_by_webhook(deployment, server.port, 1, "keys") == 503
    assert deployment.sql("SELECT 1 FROM bot_seenupdate") == []
    worker.wait()
    for output in (server.output, worker.output, deployment.run("work").stderr):
        assert "migrated by a newer version" in output
