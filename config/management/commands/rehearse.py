import gc
import signal
import threading
import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from config.rehearsal.checker import check
from config.rehearsal.drop import Drop, Plan
from config.rehearsal.faults import FAULTS, NOT_FOR_SQLITE, REFUSALS
from config.rehearsal.pgbouncer import find_pgbouncer
from config.rehearsal.postgres import HOW_TO_INSTALL, find_binaries
from config.rehearsal.processes import ScratchError
from config.rehearsal.records import Records
from config.rehearsal.report import report
from config.rehearsal.scratch import Layout, scratch_stage
from config.rehearsal.stage import Interrupted
from pools.kit import commands
from pools.kit.commands import on_shutdown

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL", "pgbouncer": "pooled PostgreSQL"}
# The sandbox and the checker keep every update and message in memory.
MAX_PEOPLE = 100_000
MAX_PRESSERS = 1_000_000
# Each of the two pools needs someone who acts in time and someone who does not.
FEWEST_LAPSING = 4


class Command(commands.Command):
    help = "Throw a crowd and faults at a scratch Dibs, never at your data or your bot."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--people", type=int, default=2000, metavar="N", help="default 2000")
        add("--pressers", type=int, default=0, metavar="N", help="more, who only press a post")
        add("--slots", type=int, default=100, metavar="N", help="in each pool (default 100)")
        add("--seed", type=int, default=1, metavar="N", help="picks crowd and faults (default 1)")
        add("--faults", default="all", help=f"all (default), none, or some of {','.join(FAULTS)}")
        add("--refuse", choices=REFUSALS, action="append", help="Telegram takes none of these")
        add("--lapsing", type=int, default=0, metavar="N", help="offers and holds, in an outage")
        add("--database", choices=DATABASES, help="default: the kind that you use")
        add("--servers", type=int, choices=range(1, 9), metavar="N", help="processes, up to 8")
        add("--celery", action="store_true", help="the workers are Celery's, on a scratch Redis")
        add("--webhooks", action="store_true", help="send every event to a backend, and check")

    def handle(self, *, people: int, slots: int, seed: int, **options: Any) -> None:
        for name, number in (("people", people), ("slots", slots)):
            if not 1 <= number <= MAX_PEOPLE:
                raise CommandError(f"--{name} must be from 1 to {MAX_PEOPLE:,}.")
        if not 0 <= (pressers := options["pressers"]) <= MAX_PRESSERS:
            raise CommandError(f"--pressers must be from 0 to {MAX_PRESSERS:,}.")
        if (lapsing := options["lapsing"]) and not FEWEST_LAPSING <= lapsing <= MAX_PEOPLE:
            raise CommandError(f"--lapsing must be 0, or from {FEWEST_LAPSING} to {MAX_PEOPLE:,}.")
        faults = _parse_faults(options["faults"]).union(options["refuse"] or ())
        database = options["database"] or self._likeliest_database()
        for name in NOT_FOR_SQLITE:
            if database == "sqlite" and name in faults:
                faults.remove(name)
                self.stdout.write(f"{name} does not apply: SQLite has no server.")
        crowd = f"{people:,} people" + (f" and {pressers:,} pressers" if pressers else "")
        self.stdout.write(
            f"Rehearsing on a scratch {DATABASES[database]} database: {crowd}, "
            f"two pools of {slots:,} slots, a giveaway, an event, lineups and approvals, "
            f"seed {seed}."
        )
        started = time.monotonic()
        layout = Layout(database, options["servers"] or 0, options["celery"], options["webhooks"])
        records = _rehearse(Plan(people, slots, seed, faults, pressers, lapsing), layout)
        findings = check(records)
        self.stdout.write("\n".join(report(records, findings)))
        if failed := [name for name, violations in findings.items() if violations]:
            raise CommandError(f"The rehearsal failed: {', '.join(failed)}.")
        self.stdout.write(f"\nThe rehearsal passed in {time.monotonic() - started:.0f} s.")

    def _likeliest_database(self) -> str:
        if connection.vendor == "postgresql" and not find_binaries():
            self.stdout.write(f"You use PostgreSQL, but its server is not here. {HOW_TO_INSTALL}")
            return "sqlite"
        is_pooled = connection.vendor == "postgresql" and settings.PGBOUNCER
        return "pgbouncer" if is_pooled and find_pgbouncer() else connection.vendor


def _parse_faults(text: str) -> set[str]:
    names = set(text.lower().replace(",", " ").split())
    if names == {"all"}:
        return set(FAULTS)
    if names == {"none"}:
        return set()
    if not names or names - FAULTS.keys():
        unknown = ", ".join(sorted(names - FAULTS.keys())) or "an empty list"
        raise CommandError(
            f"--faults takes all, none or some of {','.join(FAULTS)}; not {unknown}."
        )
    return names


def _rehearse(plan: Plan, layout: Layout) -> Records:
    stop = threading.Event()
    on_shutdown(stop.set)
    # The scratch processes have sessions of their own, and would outlive a closed terminal.
    signal.signal(signal.SIGHUP, lambda *_: stop.set())
    # Nearly all that lasts is a record. A search of them all would stop the sandbox for seconds.
    gc.set_threshold(20_000, 10, 1_000_000)
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Setting up", total=None)

    def show(doing: str, done: int, total: int) -> None:
        bar.update(task, description=doing, completed=done, total=total)

    try:
        with bar, scratch_stage(layout, plan.seed, stop) as stage:
            records = Drop(stage, plan, show).run()
            # A Ctrl-C that cut the audit short must not be reported as its finding.
            stage.pause(0)
            return records
    except (Interrupted, ScratchError) as error:
        # The terminal also sends Ctrl-C to the command that is setting the stage up.
        if stop.is_set():
            raise CommandError("Interrupted. Nothing is left.", returncode=130) from None
        raise CommandError(str(error)) from None
