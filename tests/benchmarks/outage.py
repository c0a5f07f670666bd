"""How soon the webhook answers while PostgreSQL is away."""

from functools import partial

from tests.benchmarks.rig import expect
from tests.support.load import command, deliver
from tests.support.outages import frozen, stopped


def until_the_503(rig, rounds):
    print(
        "40 updates over 20 connections, while PostgreSQL is away (3 s if stopped, 20 s if frozen)"
    )
    for outage in (stopped, frozen):
        with rig.deployment() as dibs:
            post = partial(deliver, dibs.serve().port, dibs.webhook_secret)
            expect("Before", post([command(1, 1, "/help")], 1).statuses, [200])
            with outage(rig.postgres):
                load = post([command(n, n, "/help") for n in range(2, 42)], 20)
        expect("Statuses", set(load.statuses), {503})
        print(f"  {outage.__name__}: slowest {max(load.latencies):.1f} s")
