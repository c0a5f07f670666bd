"""Importing and withdrawing many codes. CODES sets another size than 100,000."""

import os
import random
from statistics import median

from tests.benchmarks.rig import expect

CODES = int(os.environ.get("CODES", "100000"))
# Timed from within, so that starting Python does not count.
TIMED = """
import io, time
from django.core.management import call_command
from pools import lifecycle, stock
pool, started = lifecycle.find_pool("keys"), time.monotonic()
{}
print(time.monotonic() - started)
"""
IMPORT = "call_command('importcodes', 'keys', 'codes.txt', stdout=io.StringIO())"
WITHDRAW = "stock.withdraw_unused(pool, 'benchmark')"


def _seconds(dibs, statement):
    process = dibs.start("shell", "-v0", "-c", TIMED.format(statement))
    status = process.wait(timeout=3600)
    expect(f"The exit status after {process.output}", status, 0)
    return float(process.output.split()[-1])


def _import(dibs, count):
    """In random order, as an issuer's codes are, into a table that was never analysed."""
    numbers = random.Random(1).sample(range(16**12), count)
    (dibs.folder / "codes.txt").write_text("".join(f"K7-{n:012X}\n" for n in numbers))
    dibs.sql("ALTER TABLE pools_code SET (autovacuum_enabled = false)")
    dibs.run("createpool", "keys", "--capacity=0", check=True)
    seconds = _seconds(dibs, IMPORT)
    _expect_stock(dibs, count)
    return seconds


def _expect_stock(dibs, count):
    found = dibs.sql("SELECT capacity, (SELECT count(*) FROM pools_code) FROM pools_pool")
    expect("Capacity and codes", found, [(count, count)])


def _compare(title, rounds, sides):
    runs = {name: [] for name in sides}
    for number in range(rounds):
        for name in list(sides)[:: -1 if number % 2 else 1]:
            runs[name].append(sides[name]())
    print(title)
    for name, seconds in runs.items():
        print(f"  {name}: {median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")
    if len(runs) == 2:
        print(f"  ratio: {median(a / b for a, b in zip(*runs.values(), strict=True)):.1f}")


def a_first_import(rig, rounds):
    def of(count):
        with rig.deployment() as dibs:
            return _import(dibs, count)

    sides = {f"{count:,} codes": lambda count=count: of(count) for count in (10 * CODES, CODES)}
    _compare("A first import (target: a ratio of about 10)", rounds, sides)


def withdrawing(rig, rounds):
    def run(**checkout):
        with rig.deployment(**checkout) as dibs:
            _import(dibs, CODES)
            seconds = _seconds(dibs, WITHDRAW)
            _expect_stock(dibs, 0)
            return seconds

    sides = {"this": run}
    if other := os.environ.get("OTHER"):
        template = rig.template(PYTHONPATH=other)
        sides = {"other": lambda: run(template=template, PYTHONPATH=other), **sides}
    _compare(f"Withdrawing {CODES:,} codes (target: 5 beside OTHER, release 0.1.0)", rounds, sides)
