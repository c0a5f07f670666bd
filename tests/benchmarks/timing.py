"""Timing one long piece of work on the pool `keys`."""

import os
from functools import partial
from statistics import median

from tests.benchmarks.rig import expect

# Timed from within, so that starting Python does not count.
TIMED = """
import io, time
from django.core.management import call_command
from pools import lifecycle, stock
pool, started = lifecycle.find_pool("keys"), time.monotonic()
{}
print(time.monotonic() - started)
"""


def seconds_of(dibs, statement):
    process = dibs.start("shell", "-v0", "-c", TIMED.format(statement))
    status = process.wait(timeout=3600)
    expect(f"The exit status after {process.output}", status, 0)
    return float(process.output.split()[-1])


def compare(title, rounds, sides):
    runs = {name: [] for name in sides}
    for number in range(rounds):
        for name in list(sides)[:: -1 if number % 2 else 1]:
            runs[name].append(sides[name]())
    print(title)
    for name, seconds in runs.items():
        print(f"  {name}: {median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")
    if len(runs) == 2:
        print(f"  ratio: {median(a / b for a, b in zip(*runs.values(), strict=True)):.1f}")


def beside_other(rig, run):
    """The sides of a comparison with the checkout that OTHER names, if it names one."""
    if not (other := os.environ.get("OTHER")):
        return {"this": run}
    theirs = partial(run, template=rig.template(PYTHONPATH=other), PYTHONPATH=other)
    return {"other": theirs, "this": run}
