"""The production server, started as a platform starts it."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from config.rehearsal.processes import LOOPBACK, free_port
from tests.hosts.rig import ask

pytestmark = pytest.mark.once


def in_chunks(body, size=7):
    return (body[start : start + size] for start in range(0, len(body), size))


def unfinished(port, path, headers, pieces):
    """Send chunks and never the last one. Returns the open socket."""
    client = socket.create_connection((LOOPBACK, port), timeout=60)
    lines = {"Host": "localhost", "Transfer-Encoding": "chunked", **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
    client.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode())
    with suppress(ConnectionError):
        for piece in pieces:
            client.sendall(b"%x\r\n%s\r\n" % (len(piece), piece))
    return client


def test_port_other_hosts_chunked_bodies_and_a_flood(deployment):
    port = free_port()
    deployment.env.update(PORT=str(port), DIBS_ALLOWED_HOSTS="web", DIBS_PUBLIC_RATE="1")
    server = deployment.start("serve")
    key = deployment.run("createapikey", "shop", check=True).stdout.split()[-1]

    def is_healthy():
        with suppress(OSError):
            return ask(port, "/healthz", headers={"Host": "192.168.1.20:8000"})[0] == 200

    server.wait_ready(is_healthy)
    assert ask(port, "/admin/login/", headers={"Host": "web:8000"})[0] == 200
    assert "DIBS_ALLOWED_HOSTS" in ask(port, "/admin/", headers={"Host": "192.168.1.20:8000"})[1]

    api = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    pool = json.dumps({"slug": "seats", "title": "Места", "capacity": 2}, ensure_ascii=False)
    status, text = ask(port, "/api/v1/pools/", in_chunks(pool.encode()), api)
    assert (status, json.loads(text)["title"]) == (201, "Места")
    claim = (
        "/api/v1/pools/seats/claims/",
        b'{"holder": "shop:1"}',
        {**api, "Idempotency-Key": "1"},
    )
    for path, body, headers in [
        claim,
        ("/api/v1/pools/", b"{", api),
        ("/api/v1/pools/", b"", api),
        ("/api/v1/pools/", b" " * 3_000_000, api),
        ("/telegram/webhook/", b'{"update_id": 1}', {}),
    ]:
        chunked = ask(port, path, in_chunks(body, 7 + len(body) // 3), headers)
        assert chunked == ask(port, path, body, headers)

    hook = {"X-Telegram-Bot-Api-Secret-Token": deployment.webhook_secret}
    assert ask(port, "/telegram/webhook/", in_chunks(b'{"update_id": 1}'), hook)[0] == 200
    with unfinished(port, "/telegram/webhook/", hook, [b" " * 2**16] * 18) as endless:
        assert endless.recv(100).startswith(b"HTTP/1.1 413")

    with ThreadPoolExecutor(8) as crowd:
        answers = list(crowd.map(lambda _: ask(port, "/metrics")[0], range(16)))
    assert answers.count(401) in (1, 2) and set(answers) == {401, 429}
    assert "Traceback" not in server.output


def test_a_port_that_is_no_number_stops_only_a_command_that_listens(deployment):
    deployment.env["PORT"] = "tcp://web:80"
    assert "PORT, must be a number" in deployment.run("serve").stderr
    assert deployment.run("status").returncode == 0
