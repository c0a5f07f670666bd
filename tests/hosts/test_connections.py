"""A real server, all of whose shared connections are wanted by somebody else."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from config.rehearsal.processes import LOOPBACK
from tests.hosts.rig import ask, claim_by_webhook
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql

SHARED = 8
WAITING = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
"""
# Twelve megabytes: more than the buffers between the server and a reader who has stopped.
CODES = 48_000
MORE_CODES = """
    INSERT INTO pools_code SELECT (jsonb_populate_record(code, jsonb_build_object(
        'id', code.id + n, 'value', 'K' || lpad(n::text, 249, '0')
    ))).* FROM pools_code code, generate_series(1, %s) n
"""
LOG_IN = """
from django.contrib.auth.models import User
from django.test import Client
(client := Client()).force_login(User.objects.create_superuser("ann"))
print(client.session.session_key)
"""


@pytest.mark.long
def test_intake_stores_an_update_while_requests_hold_every_shared_connection(deployment):
    for slug in ("locked", "seats"):
        deployment.run("createpool", slug, "--capacity=20", check=True)
    key = deployment.run("createapikey", "shop", check=True).stdout.split()[-1]
    port = deployment.serve().port

    def claim_by_api(number):
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        body = json.dumps({"holder": f"shop:{number}"})
        return ask(port, "/api/v1/pools/locked/claims/", body, headers)[0]

    with ThreadPoolExecutor(SHARED) as shop, psycopg.connect(deployment.database_url) as holder:
        holder.execute("SELECT 1 FROM pools_pool WHERE slug = 'locked' FOR UPDATE")
        claims = shop.map(claim_by_api, range(SHARED))
        wait_until(lambda: deployment.sql(WAITING) == [(SHARED,)])
        assert claim_by_webhook(deployment, port, 7, "seats") == 200
        assert deployment.sql(WAITING) == [(SHARED,)]
    assert list(claims) == [201] * SHARED


@pytest.mark.long
def test_exports_that_nobody_reads_hold_no_connection(deployment):
    (file := deployment.folder / "codes.txt").write_text("FIRST-CODE\n")
    deployment.run("createpool", "keys", f"--codes={file}", check=True)
    deployment.run("createpool", "seats", "--capacity=1", check=True)
    deployment.sql(MORE_CODES, [CODES - 1])
    session = deployment.run("shell", "-c", LOG_IN, check=True).stdout.split()[-1]
    port, cookie = deployment.serve().port, f"sessionid={session}"
    ((pool,),) = deployment.sql("SELECT id FROM pools_pool WHERE slug = 'keys'")
    path = f"/admin/pools/pool/{pool}/export/unused-codes.csv"

    with ExitStack() as readers:
        for _ in range(SHARED + 2):
            reader = readers.enter_context(socket.create_connection((LOOPBACK, port), timeout=60))
            reader.sendall(
                f"GET {path} HTTP/1.1\r\nHost: localhost\r\nCookie: {cookie}\r\n\r\n".encode()
            )
            assert reader.recv(12) == b"HTTP/1.1 200"
        assert claim_by_webhook(deployment, port, 7, "seats") == 200
        assert ask(port, "/healthz")[0] == 200
        _, *lines = ask(port, path, headers={"Cookie": cookie})[1].splitlines()
    assert len(lines) == len(set(lines)) == CODES
