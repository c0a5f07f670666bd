"""Programs that the tests need from the system."""

import os
import shutil
import signal

import pytest

from config.rehearsal.broker import Broker

UNDER_CI = bool(os.environ.get("CI"))


def require(binary, how_to_install):
    """Returns the program's path, or skips the test and says what to install."""
    return shutil.which(binary) or pytest.skip(f"{binary} was not found: {how_to_install}")


class Redis(Broker):
    def __init__(self, folder):
        require("redis-server", "apt install redis-server")
        super().__init__(folder)

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        """Connections are still accepted, by the kernel, and never answered."""
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)
