"""A rush while a crowd reads a draw's public page. RUSH sets another number of people."""

import multiprocessing
import os
import random
import time
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection

from bot.sandbox import Sandbox
from config.rehearsal.processes import LOOPBACK
from tests.benchmarks.intake import WARM_UP, WORKERS, alternate, crowd
from tests.benchmarks.rig import cpu_seconds, expect
from tests.support.load import deliver

PEOPLE = int(os.environ.get("RUSH", "20000"))
ENTRIES, PRIZES = max(PEOPLE // 4, 200), 200
VIEWS_A_SECOND, READERS = 100, 4
PAGE = "/draws/gift/"


def drawn(dibs):
    """A giveaway with as many winners as its page lists."""
    with Sandbox() as sandbox:
        dibs.env.update(DIBS_BEACON_URL=sandbox.beacon_url, DIBS_BEACON_KEY=sandbox.beacon.key)
        dibs.env.update(DIBS_DRAW_DELAY="0")
        flags = (f"--capacity={PRIZES}", "--draw", "--closes=2037-01-01T00:00")
        dibs.run("createpool", "gift", *flags, check=True)
        server = dibs.serve(WORKERS)
        deliver(server.port, dibs.webhook_secret, crowd(ENTRIES, "gift", first=60_000_000), 100)
        server.stop()
        dibs.run("drawnow", "gift", check=True)
        worker = dibs.start("work")
        worker.wait_ready(lambda: dibs.sql("SELECT 1 FROM pools_draw WHERE due_at IS NULL"))
        worker.stop()
    # Each copy of this database gets secrets of its own.
    dibs.sql("DELETE FROM config_fingerprint")


def read(port, look_ups, stop, counts):
    """A reader who falls behind catches up, so a slow server gets no fewer views."""
    dice, connection, due = random.Random(os.getpid()), HTTPConnection(LOOPBACK, port), time.time()
    while not stop.wait(max(due - time.time(), 0)):
        ticket = dice.randint(1, ENTRIES) if dice.random() < look_ups else ""
        connection.request("GET", f"{PAGE}?ticket={ticket}", headers={"Accept-Encoding": "gzip"})
        response = connection.getresponse()
        is_right = response.status == 200 and len(response.read()) > 1000
        with counts.get_lock():
            counts[is_right] += 1
        due += READERS / VIEWS_A_SECOND


@contextmanager
def readers(port, look_ups):
    forking = multiprocessing.get_context("fork")
    stop, counts = forking.Event(), forking.Array("i", 2)
    arguments = [port, look_ups, stop, counts]
    processes = [forking.Process(target=read, args=arguments) for _ in range(READERS)]
    for process in processes:
        process.start()
    try:
        yield counts
    finally:
        stop.set()
        for process in processes:
            process.join()
    expect("Readers that failed", [each.exitcode for each in processes], [0] * READERS)
    expect("Wrong pages", counts[False], 0)


def rush(rig, template, look_ups=None):
    with rig.deployment(template) as dibs:
        for slug in ("warm", "keys"):
            dibs.run("createpool", slug, f"--capacity={PEOPLE // 20}", check=True)
        server = dibs.serve(WORKERS)
        post = partial(deliver, server.port, dibs.webhook_secret, connections=100)
        updates = crowd(PEOPLE, "keys", 0.1)

        def measured():
            cpu_before = cpu_seconds(server.pid, rig.postgres.pid)
            load = post(updates)
            load.cpu = (cpu_seconds(server.pid, rig.postgres.pid) - cpu_before) / len(updates)
            return load

        post(crowd(WARM_UP, "warm", first=50_000_000))
        if look_ups is None:
            load = measured()
        else:
            with readers(server.port, look_ups) as counts:
                time.sleep(1)
                before, load = counts[True], measured()
                print(f"    ({(counts[True] - before) / load.seconds:.0f} views a second)")
        expect("Statuses", set(load.statuses), {200})
        dibs.run("audit", check=True)
    return load


def beside_a_rush(rig, rounds):
    run = partial(rush, rig, rig.template(drawn))
    for what, look_ups in (("a draw's page", 0.0), ("it, each with a ticket to look up", 1.0)):
        title = f"The drop, beside {VIEWS_A_SECOND} views a second of {what} (target: rate 0.8)"
        alternate(title, rounds, read=partial(run, look_ups), alone=run)
