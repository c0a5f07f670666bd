"""What Dibs costs while nothing happens, and after a year. IDLE_SECONDS sets how long to watch."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bot.sandbox import Sandbox
from config.rehearsal.processes import LOOPBACK, free_port
from tests.benchmarks.rig import cpu_seconds, expect

# A whole minute, so that it has one of the rounds in which every job runs.
SECONDS = int(os.environ.get("IDLE_SECONDS", "60"))
SETTLING_SECONDS = 15
POOLS, PEOPLE, DATES = 2_000, 300_000, 4_000
OPERATORS = -1005
# It prints the queries and the median of the milliseconds that each piece of work takes.
COSTS = """
import io, statistics, time
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client import generate_latest
from bot.events.posts import post_due_dates
from config.monitoring import figures, metrics
from pools.events import dates, models
def run(name):
    call_command(name, stdout=(out := io.StringIO()))
    return out.getvalue()
work = {
    "audit": lambda: run("audit"),
    "status": lambda: run("status"),
    "/metrics": lambda: generate_latest(metrics._registry(figures.read_figures())).decode(),
    "the sweep of a series' posts": post_due_dates,
    "the sweep of series": dates.make_due_dates,
    "a series' next date": lambda: next(dates.planned(models.Series.objects.get())) and None,
}
for name, do in work.items():
    spans = []
    for _ in range(1 if name == "audit" else 5):
        with CaptureQueriesContext(connection) as queries:
            began, said = time.perf_counter(), do()
            spans.append(1000 * (time.perf_counter() - began))
    lines = f", {len(said.splitlines()):,} lines" if said else ""
    print(f"  {name}: {statistics.median(spans):,.1f} ms, {len(queries):,} queries{lines}")
"""


def in_shell(dibs, code):
    return dibs.run("shell", "-v0", "-c", code, check=True, timeout=900).stdout


def age(dibs, *more):
    steps = ["from tests.benchmarks import aging", f"aging.fill({POOLS}, {PEOPLE})", *more]
    in_shell(dibs, "; ".join(steps))


class Watched:
    """A deployment with a sandbox of its own, and its queries counted."""

    def __init__(self, stack, rig, **where):
        self.telegram = stack.enter_context(Sandbox())
        self.dibs = stack.enter_context(rig.deployment(**where, TELEGRAM_API_URL=self.telegram.url))
        self.queries, self.port, self.others = self.dibs.folder / "queries", free_port(), []

    def use_webhook(self):
        self.dibs.env["PUBLIC_URL"] = f"http://{LOOPBACK}:{self.port}"

    def start(self, stack, *command, ready):
        counting = {"DJANGO_SETTINGS_MODULE": "tests.benchmarks.counting"}
        self.dibs.env.update(counting, QUERY_COUNT=str(self.queries))
        self.process = self.dibs.start(*command)
        stack.callback(self.process.stop)
        self.process.wait_output(ready)

    def reading(self):
        used = cpu_seconds(*_every_other_generation(self.process.pid), *self.others)
        return used, self.queries.stat().st_size, len(self.telegram.calls)


def _children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [child for path in lists for child in path.read_text().split()]


def _every_other_generation(pid):
    """`cpu_seconds` adds the children of each."""
    grandchildren = [each for child in _children(pid) for each in _children(child)]
    return [pid, *(each for child in grandchildren for each in _every_other_generation(child))]


def idle(rig, rounds):
    """The deployments run side by side, since each is measured by its own processes' CPU time."""
    with ExitStack() as stack:
        polling, hooked, alerting = (Watched(stack, rig, sqlite=True) for _ in range(3))
        worker = Watched(stack, rig)
        alerting.telegram.add_chat(OPERATORS, "supergroup")
        alerting.dibs.env["DIBS_ALERT_CHAT"] = str(OPERATORS)
        for each in (hooked, alerting, worker):
            each.use_webhook()
        worker.dibs.run("setwebhook", check=True)
        age(worker.dibs)
        worker.dibs.sql("CHECKPOINT")
        worker.others = [rig.postgres.pid]
        for each in (polling, hooked, alerting):
            each.start(stack, "up", f"--port={each.port}", ready="Dibs is up")
        worker.start(stack, "work", ready="Working")
        sides = {
            "`up`, empty, polling (target 1.5%)": polling,
            "`up`, empty, by webhook (target 1.5%)": hooked,
            "The same, with alerts to a chat": alerting,
            f"The worker and PostgreSQL, {POOLS:,} pools, {PEOPLE:,} people (target 3%)": worker,
        }
        time.sleep(SETTLING_SECONDS)
        runs = {name: [] for name in sides}
        for _ in range(rounds):
            before = {name: each.reading() for name, each in sides.items()}
            time.sleep(SECONDS)
            for name, each in sides.items():
                pairs = zip(before[name], each.reading(), strict=True)
                runs[name].append([(late - early) / SECONDS for early, late in pairs])
        print("At rest")
        for name, each in sides.items():
            failing = each.dibs.sql("SELECT name, error FROM bot_chore WHERE error != ''")
            expect("Failing jobs", failing, [])
            expect("Still running", each.process.running, True)
            cpu, queries, calls = map(median, zip(*runs[name], strict=True))
            print(
                f"  {name}: {cpu:.2%} of a core, {queries:.0f} queries a second, "
                f"{60 * calls:.0f} calls to Telegram a minute"
            )


def aged(rig, rounds):
    with rig.deployment() as dibs:
        age(dibs, f"aging.add_series({DATES})")
        print(f"With {POOLS:,} pools, {PEOPLE:,} people and a series of {DATES:,} past dates")
        print(in_shell(dibs, COSTS), end="")
