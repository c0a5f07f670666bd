"""The tests' side of `forkserver`. With COLD_STARTS=1 each process starts from nothing."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from config.rehearsal import processes
from config.rehearsal.deployment import PACKAGE_ROOT

# What an interpreter reads as it starts, and a fork therefore cannot be given.
AT_START = {"PYTHONPATH": str(PACKAGE_ROOT), "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}


class Fork:
    """As much of `subprocess.Popen` as the scratch processes use."""

    def __init__(self, arguments, report):
        self.args, self._report, self.returncode = arguments, report, None
        self.pid = int(report.readline())

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._report], [], [], timeout)[0]:
            self.returncode = int(self._report.readline())
            self._report.close()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Launcher:
    def __init__(self, calls_file):
        self._calls_file = calls_file
        self._requests, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._server = None

    def __call__(self, command, *, env, stdout, stderr, cwd=None, **options):
        for_python = {name: value for name, value in (env or {}).items() if "PYTHON" in name}
        if list(command[:2]) != [sys.executable, "-m"] or for_python != AT_START:
            return subprocess.Popen(
                command, env=env, stdout=stdout, stderr=stderr, cwd=cwd, **options
            )
        self._server = self._server or self._start_server()
        reading, writing = os.pipe()
        request = {"arguments": [*map(str, command[2:])], "env": env, "cwd": str(cwd or ".")}
        request["calls_file"] = str(self._calls_file)
        outputs = (stdout, stdout if stderr == subprocess.STDOUT else stderr)
        descriptors = [*(file.fileno() for file in outputs), writing]
        socket.send_fds(self._requests, [json.dumps(request).encode()], descriptors)
        os.close(writing)
        return Fork(command, os.fdopen(reading, "rb", buffering=0))

    def close(self):
        self._requests.close()
        self._theirs.close()
        if self._server:
            self._server.wait()

    def _start_server(self):
        with self._theirs:
            return subprocess.Popen(
                [sys.executable, "-m", "tests.support.forkserver", str(self._theirs.fileno())],
                env={"PATH": os.environ["PATH"], **AT_START},
                stdin=subprocess.DEVNULL,
                pass_fds=[self._theirs.fileno()],
            )


@pytest.fixture(scope="session", autouse=True)
def quick_starts(calls_of_forks):
    # Elsewhere, the system's libraries do not survive a fork.
    if sys.platform != "linux" or os.environ.get("COLD_STARTS"):
        yield
        return
    launcher = Launcher(calls_of_forks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "launch", launcher)
        yield
    launcher.close()
