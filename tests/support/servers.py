"""Programs that the tests need from the system."""

import os
import shutil
import signal

import pytest
import redis

from config.rehearsal.processes import LOOPBACK, Process, free_port

UNDER_CI = bool(os.environ.get("CI"))


def require(binary, how_to_install):
    """Returns the program's path, or skips the test and says what to install."""
    return shutil.which(binary) or pytest.skip(f"{binary} was not found: {how_to_install}")


class Redis:
    """A Redis that keeps nothing on disk, so that every start is an empty one."""

    def __init__(self, folder):
        self._binary = require("redis-server", "apt install redis-server")
        self._folder = folder
        self._server = None
        self.port = free_port()
        self.url = f"redis://{LOOPBACK}:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        self._server = Process(
            [self._binary, "--bind", LOOPBACK, "--port", str(self.port), "--save", ""],
            log=self._folder / "redis.log",
            cwd=self._folder,
        )
        self._server.wait_ready(self._answers)

    def stop(self):
        self._server.kill()

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        """Connections are still accepted, by the kernel, and never answered."""
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
