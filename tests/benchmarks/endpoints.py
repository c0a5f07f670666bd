"""What outgoing webhooks cost a drop. Run as a module, it is the receiver."""

import asyncio
import os
import sys
from functools import partial

import uvloop

from config.rehearsal.processes import Process, free_port
from tests.benchmarks.intake import WARM_UP, WORKERS, alternate, crowd
from tests.benchmarks.rig import cpu_seconds, expect
from tests.support.load import deliver
from tests.support.waiting import wait_until

PEOPLE = int(os.environ.get("PEOPLE", 20_000))


class Receiver(asyncio.Protocol):
    """As cheap as can be: a real one has a machine of its own. A body ends with two braces."""

    def __init__(self, hangs):
        self.hangs = hangs

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        if data.endswith(b"}}") and not self.hangs:
            self.transport.write(b"HTTP/1.1 204 No Content\r\n\r\n")


async def receive(port, manner):
    factory = partial(Receiver, hangs=manner == "hangs")
    server = await asyncio.get_running_loop().create_server(factory, "127.0.0.1", int(port))
    print("Listening", flush=True)
    await server.serve_forever()


def add_endpoint(deployment, manner):
    port = free_port()
    command = [sys.executable, "-m", "tests.benchmarks.endpoints", str(port), manner]
    log = deployment.folder / "receiver.log"
    deployment.processes.append(Process(command, log=log, env=deployment.env))
    deployment.processes[-1].wait_output("Listening")
    deployment.run("addendpoint", f"http://127.0.0.1:{port}/", check=True)


def drop(rig, manner=None):
    """A worker runs on both sides. Its Telegram refuses connections, so it sends nothing."""
    with rig.deployment(DIBS_PRIVATE_ENDPOINTS="true") as deployment:

        def count(rows):
            return deployment.sql(f"SELECT count(*) FROM {rows}")[0][0]

        def all_have_arrived():
            return count("pools_delivery WHERE state = 'delivered'") == count("pools_event")

        if manner:
            add_endpoint(deployment, manner)
        deployment.run("createpool", "warm", "--capacity", WARM_UP // 2, check=True)
        deployment.run("createpool", "keys", "--capacity", PEOPLE // 20, check=True)
        worker = deployment.start("work")
        worker.wait_output("Working")
        server = deployment.serve(WORKERS)
        post = partial(deliver, server.port, deployment.webhook_secret, connections=100)
        post(crowd(WARM_UP, "warm", first=50_000_000))
        if manner == "answers":
            wait_until(all_have_arrived, 120)
        updates, measured = crowd(PEOPLE, "keys", 0.1), (server.pid, worker.pid, rig.postgres.pid)
        cpu_before = cpu_seconds(*measured)
        load = post(updates)
        load.cpu = (cpu_seconds(*measured) - cpu_before) / len(updates)
        expect("Statuses", set(load.statuses), {200})
        expect("Claims", count("pools_claim"), PEOPLE // 20 + WARM_UP // 2)
        if manner == "answers":
            wait_until(all_have_arrived, 120)
        elif manner:
            expect("Calls were made", count("pools_deliveryattempt") > 0, True)
            expect("Delivered", count("pools_delivery WHERE state = 'delivered'"), 0)
        deployment.run("audit", check=True)
    return load


def beside_none(rig, rounds):
    for manner in ("answers", "hangs"):
        title = f"The drop, with an endpoint that {manner} (target: rate 0.90)"
        alternate(title, rounds, endpoint=partial(drop, rig, manner), none=partial(drop, rig))


if __name__ == "__main__":
    uvloop.run(receive(*sys.argv[1:]))
