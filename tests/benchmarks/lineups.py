"""A drop whose slots are spread over the three options of a lineup, beside one in a lone pool."""

import os
from functools import partial

from tests.benchmarks.intake import WARM_UP, WORKERS, alternate, crowd
from tests.benchmarks.rig import cpu_seconds, expect
from tests.support.load import deliver

PEOPLE = int(os.environ.get("PEOPLE", 20_000))


def drop(rig, people, slots, options):
    """People ask for the options in turn. The shared capacity is what runs out."""
    with rig.deployment() as dibs:
        dibs.run("createpool", "warm", f"--capacity={WARM_UP // 2}", check=True)
        for slug in options:
            dibs.run("createpool", slug, f"--capacity={slots}", check=True)
        if len(options) > 1:
            pools = (f"--pool={slug}" for slug in options)
            dibs.run("createlineup", "keys", *pools, f"--capacity={slots}", check=True)
        server = dibs.serve(WORKERS)
        post = partial(deliver, server.port, dibs.webhook_secret, connections=100)
        post(crowd(WARM_UP, "warm", first=50_000_000))
        updates = crowd(people, options[0], 0.1 if slots < people else 0.0)
        for update in updates:
            update["message"]["text"] = f"/start {options[update['update_id'] % len(options)]}"
        cpu_before = cpu_seconds(server.pid, rig.postgres.pid)
        load = post(updates)
        load.cpu = (cpu_seconds(server.pid, rig.postgres.pid) - cpu_before) / len(updates)
        expect("Statuses", set(load.statuses), {200})
        expect("Claims", dibs.sql("SELECT count(*) FROM pools_claim"), [(slots + WARM_UP // 2,)])
        expect("Replies", dibs.sql("SELECT count(*) FROM bot_message"), [(people + WARM_UP,)])
        dibs.run("audit", check=True)
    return load


def beside_a_lone_pool(rig, rounds):
    sizes = {"The drop": (PEOPLE, PEOPLE // 20), "Everybody wins": (PEOPLE // 4, PEOPLE // 4)}
    for title, (people, slots) in sizes.items():
        run = partial(drop, rig, people, slots)
        alternate(
            f"{title}: {people:,} people, {slots:,} slots (target: rate 0.8)",
            rounds,
            lineup=partial(run, ("steam", "xbox", "switch")),
            alone=partial(run, ("steam",)),
        )
