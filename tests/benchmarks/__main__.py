"""`make bench`, or some of it: `make bench ARGS="drop wins --rounds 1"`."""

import argparse
import os
import platform
import sys

from tests.benchmarks import (
    bulk,
    checkouts,
    codes,
    console,
    draws,
    endpoints,
    entries,
    forwards,
    intake,
    limit,
    lineups,
    outage,
    readers,
    rest,
    sending,
    strain,
)
from tests.benchmarks.rig import open_rig

BENCHMARKS = {
    "drop": intake.a_drop,
    "wins": intake.everybody_wins,
    "lean": intake.beside_the_lean_peer,
    "presses": intake.presses,
    "languages": intake.in_every_language,
    "beside": checkouts.beside_another_checkout,
    "lineup": lineups.beside_a_lone_pool,
    "limit": limit.near_the_limit,
    "person": limit.one_person,
    "channel": intake.channel,
    "history": intake.with_history,
    "scale": intake.ten_times,
    "sqlite": intake.on_sqlite,
    "rate": sending.send_rate,
    "versions": sending.send_rate_of_versions,
    "latency": sending.send_latency,
    "entries": entries.beside_winners,
    "draw": draws.a_million_entries,
    "invited": entries.by_invitation,
    "chances": draws.with_chances,
    "floods": strain.behind_floods,
    "gate": strain.a_slow_gate,
    "locked": strain.a_locked_pool,
    "outage": outage.until_the_503,
    "busy": strain.beside_other_work,
    "waitlist": bulk.raising_capacity,
    "calloff": bulk.calling_off,
    "prune": bulk.pruning,
    "import": codes.a_first_import,
    "withdraw": codes.withdrawing,
    "endpoints": endpoints.beside_none,
    "console": console.pages,
    "idle": rest.idle,
    "aged": rest.aged,
    "readers": readers.beside_a_rush,
    "forwards": forwards.behind_a_backlog,
}

parser = argparse.ArgumentParser(prog="make bench")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}")
parser.add_argument("--rounds", type=int, default=3, help="of each comparison (default 3)")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"no benchmark named {', '.join(sorted(unknown))}")

sys.stdout.reconfigure(line_buffering=True)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}")
with open_rig() as rig:
    for name in arguments.names or BENCHMARKS:
        BENCHMARKS[name](rig, arguments.rounds)
