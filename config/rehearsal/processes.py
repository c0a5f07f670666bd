"""Child processes that log to a file and can be ended with everything that they started."""

import os
import shlex
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

LOOPBACK = "127.0.0.1"
# Starting or stopping takes a second or two; the rest is room for a machine under load.
PATIENCE_SECONDS = 60
# Short beside the start of any process, and long enough not to compete with it.
POLL_SECONDS = 0.05

# The tests put a quicker start in its place.
launch: Callable[..., "subprocess.Popen[bytes]"] = subprocess.Popen


class ScratchError(Exception):
    """A scratch process did not do what was asked. The message holds its output."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def refusing_port() -> int:
    """A loopback port that refuses connections, and that no other program can take meanwhile."""
    return int(_unheard_socket().getsockname()[1])


@cache
def _unheard_socket() -> socket.socket:
    reserved = socket.socket()
    reserved.bind((LOOPBACK, 0))
    return reserved


def run_to_end(
    command: Sequence[str], timeout: float, **popen_options: Any
) -> subprocess.CompletedProcess[str]:
    with TemporaryFile("w+", encoding="utf-8") as out, TemporaryFile("w+", encoding="utf-8") as err:
        child = launch(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, **popen_options)
        try:
            child.wait(timeout)
        finally:
            child.kill()
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(command, child.wait(), out.read(), err.read())


class Process:
    """Starts at once, as the leader of its own process group."""

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        log: Path,
        env: Mapping[str, str] | None = None,
        **popen_options: Any,
    ) -> None:
        self.command = shlex.join(map(str, command))
        self.log = log
        self._reaped = False
        with log.open("wb") as output:
            self._popen = launch(
                command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **popen_options,
            )

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def running(self) -> bool:
        return self._popen.poll() is None

    @property
    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")

    def send_signal(self, number: signal.Signals) -> None:
        self._popen.send_signal(number)

    def wait(self, timeout: float = PATIENCE_SECONDS) -> int:
        try:
            return self._popen.wait(timeout)
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not end within {timeout} s") from None

    def wait_ready(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            if not self.running:
                raise self._failure(f"ended with code {self._popen.returncode} while starting")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready within {PATIENCE_SECONDS} s")
            time.sleep(POLL_SECONDS)

    def wait_output(self, text: str) -> None:
        self.wait_ready(lambda: text in self.output)

    def stop(self, number: signal.Signals = signal.SIGTERM) -> int:
        """Asks the leader alone to end, as a service manager does, and returns its exit code."""
        self.send_signal(number)
        return self.wait()

    def kill(self) -> None:
        """`kill -9` of the whole group, which may have outlived its leader."""
        if self._reaped:
            return  # The group's number may be someone else's by now.
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._popen.wait()
        self._reaped = True

    def _failure(self, what: str) -> ScratchError:
        return ScratchError(f"{self.command} {what}:\n{self.output}")
