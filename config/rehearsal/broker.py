"""A scratch Redis, for a rehearsal with Celery."""

import shutil
from pathlib import Path
from typing import Self

import redis

from config.rehearsal.processes import LOOPBACK, Process, ScratchError, free_port


class Broker:
    """It keeps nothing on disk, so every start is an empty one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.port = folder, free_port()
        self.url = f"redis://{LOOPBACK}:{self.port}/0"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if not (binary := shutil.which("redis-server")):
            raise ScratchError("redis-server was not found. On Debian: apt install redis-server")
        command = [binary, "--bind", LOOPBACK, "--port", str(self.port), "--save", ""]
        self._server = Process(command, log=self._folder / "redis.log", cwd=self._folder)
        self._server.wait_ready(self._answers)

    def stop(self) -> None:
        self._server.kill()

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url) as client:
                return bool(client.ping())
        except redis.ConnectionError:
            return False
