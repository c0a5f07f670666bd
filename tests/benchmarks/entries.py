"""How fast a giveaway takes entries, beside a drop that everybody wins."""

import os
from functools import partial

from bot.sandbox import Sandbox
from tests.benchmarks.intake import WARM_UP, WORKERS, alternate
from tests.benchmarks.rig import cpu_seconds, expect
from tests.support.load import channel_press, deliver

PEOPLE = int(os.environ.get("ENTRIES", 100_000))


def presses(rig, people, flags, state, answer):
    """Strangers press a channel's post, so neither kind of pool queues a message."""
    with Sandbox() as telegram, rig.deployment(TELEGRAM_API_URL=telegram.url) as deployment:
        for slug in ("warm", "keys"):
            deployment.run("createpool", slug, *flags, check=True)
        server = deployment.serve(WORKERS)
        post = partial(deliver, server.port, deployment.webhook_secret, connections=100)
        post(channel_press(n, n, "warm") for n in range(50_000_000, 50_000_000 + WARM_UP))
        cpu_before = cpu_seconds(server.pid, rig.postgres.pid)
        load = post(channel_press(n, n, "keys") for n in range(1, people + 1))
        load.cpu = (cpu_seconds(server.pid, rig.postgres.pid) - cpu_before) / people
        answered = {body for body in load.bodies if answer in body}
        expect("Answers", len(answered), people)
        claims = f"SELECT count(*) FROM pools_claim WHERE state = '{state}'"
        expect("Claims", deployment.sql(claims), [(people + WARM_UP,)])
        expect("Messages", deployment.sql("SELECT count(*) FROM bot_message"), [(0,)])
        deployment.run("audit", check=True, timeout=600)
    return load


def beside_winners(rig, rounds):
    """The drop is a fifth of the size, which favours it: its tables stay smaller."""
    giveaway = ("--capacity=10", "--draw", "--closes=2037-01-01T00:00")
    winners = PEOPLE // 5
    drop = (f"--capacity={max(winners, WARM_UP)}",)
    alternate(
        f"{PEOPLE:,} entries, and {winners:,} winners of a drop, by presses on a post",
        rounds,
        entries=partial(presses, rig, PEOPLE, giveaway, "entered", b"You are in, with ticket"),
        winners=partial(presses, rig, winners, drop, "granted", b"?start=keys"),
    )
