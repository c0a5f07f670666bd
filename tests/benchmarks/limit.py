"""How near Dibs comes to what Telegram's connections can carry, and what one person can cost."""

import time
from functools import partial
from statistics import median

from tests.benchmarks import entries
from tests.benchmarks.intake import WORKERS, drop
from tests.benchmarks.rig import expect
from tests.support.load import command, deliver

CONNECTIONS, ROUND_TRIP = 100, 0.05
LIMIT = CONNECTIONS / ROUND_TRIP
PEOPLE = 10_000
ROUNDS_OF_ONE_PERSON = 5_000


def near_the_limit(rig, rounds):
    entering = (entries.GIVEAWAY, "entered", b"You are in, with ticket", ROUND_TRIP)
    crowds = {
        "a sold-out drop": partial(
            drop, rig, PEOPLE, 10, CONNECTIONS, presses=True, round_trip=ROUND_TRIP
        ),
        "a giveaway": partial(entries.presses, rig, PEOPLE, *entering),
    }
    print(f"{PEOPLE:,} presses, {CONNECTIONS} connections, {ROUND_TRIP * 1000:.0f} ms round trip")
    for name, run in crowds.items():
        loads = [run() for _ in range(rounds)]
        shares = sorted(load.rate / LIMIT for load in loads)
        print(
            f"  on {name}: {median(shares):.0%} of {LIMIT:,.0f} a second "
            f"({shares[0]:.0%} to {shares[-1]:.0%}), "
            f"median wait {median(median(load.latencies) for load in loads) * 1000:.1f} ms"
        )


def one_person(rig, rounds):
    """Each has a history of their own, and is timed in turn with someone who has none."""
    with rig.deployment() as dibs:
        dibs.run("createpool", "keys", "--capacity=100", check=True)
        post = partial(deliver, dibs.serve(WORKERS).port, dibs.webhook_secret, connections=1)
        numbers = iter(range(1, 10**9))

        def play(person, times):
            texts = ["/claim keys", "/cancel keys"] * times
            load = post(
                [command(n, person, text, n) for text, n in zip(texts, numbers, strict=False)]
            )
            expect("Statuses", set(load.statuses), {200})
            # As a worker would, so that their replies stay, and no longer hold back new ones.
            dibs.sql(
                "UPDATE bot_message SET state = 'sent', settled_at = now() WHERE state = 'queued'"
            )
            return median(load.latencies)

        began = time.monotonic()
        for _ in range(ROUNDS_OF_ONE_PERSON // 10):
            play(1, 10)
        pairs = [(play(1, 10), play(2 + number, 10)) for number in range(max(rounds, 5))]
        (lines,) = dibs.sql("SELECT count(*) FROM pools_event WHERE holder_id = 1")[0]
        dibs.run("audit", check=True)
    print(f"One person claims and cancels {ROUNDS_OF_ONE_PERSON:,} times")
    late, first = (median(side) * 1000 for side in zip(*pairs, strict=True))
    print(f"  an update of theirs then takes {late:.1f} ms, and a newcomer's {first:.1f} ms")
    print(f"  ratio: {median(a / b for a, b in pairs):.2f}")
    print(f"  they have added {lines} lines to the ledger, in {time.monotonic() - began:.0f} s")
