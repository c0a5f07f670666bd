"""Scratch deployments at full durability, and reading what they cost."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from config.rehearsal.deployment import PACKAGE_ROOT, Deployment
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


def start_module(deployment, name, copies=1):
    """A server of this folder, in so many processes on one port, which is returned."""
    port = free_port()
    command = [sys.executable, "-m", f"tests.benchmarks.{name}", str(port)]
    env = {**deployment.env, "PYTHONPATH": str(PACKAGE_ROOT)}
    for number in range(copies):
        log = deployment.folder / f"{name}-{number}.log"
        deployment.processes.append(Process(command, log=log, env=env, cwd=deployment.folder))
    for process in deployment.processes[-copies:]:
        process.wait_output("Running on")
    return port


def _family(pid):
    """A process and its children. Linux only."""
    children = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(child for path in children for child in path.read_text().split())]


def peak_megabytes(process):
    """The largest peak resident size among a process and its children."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in _family(process.pid))
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) / 1024


def cpu_seconds(*pids):
    """Of these processes and their children, living or ended."""
    ticks = 0
    for pid in (member for each in pids for member in _family(each)):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def expect(what, found, wanted):
    """A fast wrong answer must not count."""
    if found != wanted:
        raise SystemExit(f"Wrong result. {what}: {found}, where {wanted} is right.")
