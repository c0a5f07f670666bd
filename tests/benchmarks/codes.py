"""Importing and withdrawing many codes. CODES sets another size than 100,000."""

import os
import random

from tests.benchmarks.rig import expect
from tests.benchmarks.timing import beside_other, compare, seconds_of

CODES = int(os.environ.get("CODES", "100000"))
IMPORT = "call_command('importcodes', 'keys', 'codes.txt', stdout=io.StringIO())"
WITHDRAW = "stock.withdraw_unused(pool, 'benchmark')"


def _import(dibs, count):
    """In random order, as an issuer's codes are, into a table that was never analysed."""
    numbers = random.Random(1).sample(range(16**12), count)
    (dibs.folder / "codes.txt").write_text("".join(f"K7-{n:012X}\n" for n in numbers))
    dibs.sql("ALTER TABLE pools_code SET (autovacuum_enabled = false)")
    dibs.run("createpool", "keys", "--capacity=0", check=True)
    seconds = seconds_of(dibs, IMPORT)
    _expect_stock(dibs, count)
    return seconds


def _expect_stock(dibs, count):
    found = dibs.sql("SELECT capacity, (SELECT count(*) FROM pools_code) FROM pools_pool")
    expect("Capacity and codes", found, [(count, count)])


def a_first_import(rig, rounds):
    def of(count):
        with rig.deployment() as dibs:
            return _import(dibs, count)

    sides = {f"{count:,} codes": lambda count=count: of(count) for count in (10 * CODES, CODES)}
    compare("A first import (target: a ratio of about 10)", rounds, sides)


def withdrawing(rig, rounds):
    def run(**checkout):
        with rig.deployment(**checkout) as dibs:
            _import(dibs, CODES)
            seconds = seconds_of(dibs, WITHDRAW)
            _expect_stock(dibs, 0)
            return seconds

    compare(
        f"Withdrawing {CODES:,} codes (target: 5 beside OTHER, release 0.1.0)",
        rounds,
        beside_other(rig, run),
    )
