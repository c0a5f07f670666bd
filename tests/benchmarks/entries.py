"""How fast a giveaway takes entries, beside a drop that everybody wins."""

import os
from functools import partial

from bot.sandbox import Sandbox
from tests.benchmarks.intake import WARM_UP, WORKERS, alternate, crowd
from tests.benchmarks.rig import cpu_seconds, expect
from tests.support.load import channel_press, command, deliver

PEOPLE = int(os.environ.get("ENTRIES", 100_000))
GIVEAWAY = ("--capacity=10", "--draw", "--closes=2037-01-01T00:00")


def presses(rig, people, flags, state, answer, round_trip=0.0):
    """Strangers press a channel's post, so neither kind of pool queues a message."""
    with Sandbox() as telegram, rig.deployment(TELEGRAM_API_URL=telegram.url) as deployment:
        for slug in ("warm", "keys"):
            deployment.run("createpool", slug, *flags, check=True)
        server = deployment.serve(WORKERS)
        post = partial(deliver, server.port, deployment.webhook_secret, connections=100)
        post(channel_press(n, n, "warm") for n in range(50_000_000, 50_000_000 + WARM_UP))
        cpu_before = cpu_seconds(server.pid, rig.postgres.pid)
        crowd = (channel_press(n, n, "keys") for n in range(1, people + 1))
        load = post(crowd, round_trip=round_trip)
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
    winners = PEOPLE // 5
    drop = (f"--capacity={max(winners, WARM_UP)}",)
    alternate(
        f"{PEOPLE:,} entries, and {winners:,} winners of a drop, by presses on a post",
        rounds,
        entries=partial(presses, rig, PEOPLE, GIVEAWAY, "entered", b"You are in, with ticket"),
        winners=partial(presses, rig, winners, drop, "granted", b"?start=keys"),
    )


def by_link(rig, people, is_invited):
    """Those of the warm-up are the inviters, and each brings an equal share of the crowd."""
    with rig.deployment() as dibs:
        dibs.run("createpool", "keys", *GIVEAWAY, "--invites=10", check=True)
        server = dibs.serve(WORKERS)
        post = partial(deliver, server.port, dibs.webhook_secret, connections=100)
        post(crowd(WARM_UP, "keys", first=50_000_000))
        links = (f"keys--by_{n % WARM_UP + 1}" if is_invited else "keys" for n in range(people))
        updates = [command(n, n, f"/start {link}") for n, link in enumerate(links, 1)]
        cpu_before = cpu_seconds(server.pid, rig.postgres.pid)
        load = post(updates)
        load.cpu = (cpu_seconds(server.pid, rig.postgres.pid) - cpu_before) / people
        entered = dibs.sql("SELECT count(*) FROM pools_claim WHERE state = 'entered'")
        expect("Entries", entered, [(people + WARM_UP,)])
        invited = dibs.sql("SELECT count(*) FROM pools_invitation")
        expect("Invitations", invited, [(people if is_invited else 0,)])
        dibs.run("audit", check=True, timeout=600)
    return load


def by_invitation(rig, rounds):
    run = partial(by_link, rig, PEOPLE // 5)
    title = f"{PEOPLE // 5:,} entries by a link (target: rate 0.8)"
    alternate(title, rounds, invited=partial(run, True), plain=partial(run, False))
