"""Scratch deployments at full durability, and reading what they cost."""

import shutil
import sys
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from config.rehearsal.deployment import Deployment
from config.rehearsal.postgres import Postgres
from config.rehearsal.processes import Process, free_port


class Rig:
    def __init__(self, folder, postgres):
        self.folder, self.postgres, self._numbers = folder, postgres, count()
        self.empty = self.template()

    def template(self, prepare=lambda deployment: None, **env):
        """A migrated PostgreSQL database to copy for each run."""
        url = self.postgres.create_database()
        with Deployment(self._new_folder(), url, **env) as deployment:
            deployment.run("migrate", check=True)
            prepare(deployment)
        return url

    @contextmanager
    def deployment(self, template=None, *, sqlite=False, **env):
        url = None if sqlite else self.postgres.create_database(template or self.empty)
        folder = self._new_folder()
        with Deployment(folder, url, **env) as deployment:
            # So that no run pays for writing out the one before it.
            deployment.run("migrate", check=True) if sqlite else deployment.sql("CHECKPOINT")
            yield deployment
        shutil.rmtree(folder)
        if url:
            self.postgres.drop_database(url)

    def _new_folder(self):
        return self.folder / str(next(self._numbers))


@contextmanager
def open_rig():
    with tempfile.TemporaryDirectory(prefix="dibs-bench-") as folder, Postgres(durable=True) as pg:
        yield Rig(Path(folder), pg)


def start_baseline(deployment):
    """Two processes on one port, which is returned."""
    port = free_port()
    command = [sys.executable, "-m", "tests.benchmarks.baseline", str(port)]
    for number in range(2):
        log = deployment.folder / f"baseline-{number}.log"
        deployment.processes.append(
            Process(command, log=log, env=deployment.env, cwd=deployment.folder)
        )
    for process in deployment.processes[-2:]:
        process.wait_output("Running on")
    return port


def peak_megabytes(process):
    """The largest peak resident size among a process and its children. Linux only."""
    children = Path(f"/proc/{process.pid}/task").glob("*/children")
    pids = [process.pid, *(pid for path in children for pid in path.read_text().split())]
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024


def expect(what, found, wanted):
    """A fast wrong answer must not count."""
    if found != wanted:
        raise SystemExit(f"Wrong result. {what}: {found}, where {wanted} is right.")
