"""A real Redis that is shared with another program, or is reached over TLS."""

import pytest
from celery import Celery
from redis import Redis

from config.rehearsal.processes import LOOPBACK, Process, free_port
from tests.hosts.certificates import certificate  # noqa: F401
from tests.support.servers import require
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


@pytest.mark.long
def test_another_programs_tasks_are_left_alone(deployment, redis):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    with Celery("shop", broker=redis.url, set_as_current=False) as shop:
        shop.send_task("shop.charge_card")
    with Redis.from_url(redis.url) as client:
        theirs = set(client.keys())
        deployment.start_celery("beat")
        wait_until(lambda: client.llen("dibs:dibs"))
        worker = deployment.start_celery("worker")
        wait_until(lambda: not client.llen("dibs:dibs"))
        assert client.llen("celery") == 1 and "charge_card" not in worker.output
        assert all(key.startswith(b"dibs:") for key in set(client.keys()) - theirs)


@pytest.mark.long
def test_a_certificate_is_checked_unless_the_address_says_otherwise(deployment, certificate):  # noqa: F811
    port = free_port()
    server = Process(
        [
            *(require("redis-server", "apt install redis-server"), "--bind", LOOPBACK),
            *("--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"),
            *("--tls-cert-file", str(certificate), "--tls-key-file", str(certificate)),
        ],
        log=deployment.folder / "redis.log",
        cwd=deployment.folder,
    )
    deployment.processes.append(server)
    server.wait_ready(lambda: "Ready to accept" in server.output)

    def doctor(query):
        deployment.env["CELERY_BROKER_URL"] = f"rediss://{LOOPBACK}:{port}/0{query}"
        result = deployment.run("doctor", "--only=broker")
        return result.stdout + result.stderr

    assert "CERTIFICATE_VERIFY_FAILED" in doctor("")
    assert "Redis answers" in doctor("?ssl_cert_reqs=none")
    assert "Redis answers" in doctor(f"?ssl_ca_certs={certificate}")
    assert "must be required or none" in doctor("?ssl_cert_reqs=requried")
