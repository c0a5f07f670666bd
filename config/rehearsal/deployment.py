"""Dibs as an operator runs it, in a folder of its own, cut off from the caller's settings."""

import json
import os
import secrets
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Literal, Self

import psycopg

from config.rehearsal.processes import (
    LOOPBACK,
    PATIENCE_SECONDS,
    Process,
    ScratchError,
    free_port,
    refusing_port,
    run_to_end,
)

SANDBOX_TOKEN = "4242:sandbox-token"
# What Python needs to start. Naming what passes keeps out settings that are added later, too.
INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH")
# It has a long name, a change of clocks and often another date than UTC, so it shows up mistakes.
AWKWARD_ZONE = "America/Los_Angeles"
PACKAGE_ROOT = Path(__file__).resolve().parents[2]
MANAGE = (sys.executable, "-m", "config")
CELERY = (sys.executable, "-m", "celery", "-A", "config")


def scratch_settings(data_dir: Path) -> dict[str, str]:
    """Settings under which no `.env` file is read and nothing can reach Telegram or drand."""
    return {
        "DIBS_ENV_FILE": os.devnull,
        "DIBS_DATA_DIR": str(data_dir),
        "DIBS_BACKUP_DIR": "none",
        "TIME_ZONE": AWKWARD_ZONE,
        # A whole crowd comes from one address.
        "DIBS_PUBLIC_RATE": "1000000",
        "SECRET_KEY": secrets.token_urlsafe(50),
        "TELEGRAM_BOT_TOKEN": SANDBOX_TOKEN,
        "TELEGRAM_API_URL": f"http://{LOOPBACK}:{refusing_port()}",
        "DIBS_BEACON_URL": f"http://{LOOPBACK}:{refusing_port()}",
        "TELEGRAM_WEBHOOK_SECRET": secrets.token_urlsafe(32),
    }


class Server(Process):
    def __init__(self, command: Sequence[str], *, port: int, **options: Any) -> None:
        super().__init__(command, **options)
        self.port = port
        self.url = f"http://{LOOPBACK}:{port}"

    def healthy(self) -> bool:
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=PATIENCE_SECONDS)) as connection:
            try:
                connection.request("GET", "/healthz")
                return connection.getresponse().status == HTTPStatus.OK
            except (OSError, HTTPException):
                return False


class Deployment:
    """As a context manager, it kills at the end whatever it started.

    A change to `env` applies to the processes started after it. An empty value unsets a setting.
    """

    def __init__(self, folder: Path, database_url: str | None = None, **env: str) -> None:
        self.folder = folder.resolve()
        self.data_dir = self.folder / "data"
        self.data_dir.mkdir(parents=True, exist_ok=True)
        self.processes: list[Process] = []
        self.env = {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            "PYTHONPATH": str(PACKAGE_ROOT),
            "PYTHONUNBUFFERED": "1",
            "PYTHONUTF8": "1",
            **scratch_settings(self.data_dir),
            "DATABASE_URL": database_url or "",
            **env,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for process in self.processes:
            process.kill()

    @property
    def database_url(self) -> str | None:
        return self.env.get("DATABASE_URL") or None

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "dibs.sqlite3"

    @property
    def webhook_secret(self) -> str:
        return self.env["TELEGRAM_WEBHOOK_SECRET"]

    def run(
        self, *arguments: str | int | Path, check: bool = False, timeout: float = PATIENCE_SECONDS
    ) -> subprocess.CompletedProcess[str]:
        """Runs a management command to its end. With `check`, a failure raises with its output."""
        result = run_to_end([*MANAGE, *map(str, arguments)], timeout, env=self.env, cwd=self.folder)
        if check and result.returncode:
            raise ScratchError(f"{arguments[0]} failed:\n{result.stdout}{result.stderr}")
        return result

    def start(self, *arguments: str | int | Path) -> Process:
        """Starts a management command and leaves it running."""
        return self._spawn(MANAGE, [*map(str, arguments)])

    def start_celery(self, role: Literal["worker", "beat"], *arguments: str) -> Process:
        return self._spawn(CELERY, [role, *arguments])

    def serve(self, workers: int = 1, port: int | None = None) -> Server:
        """Starts the production web server, and returns once it is healthy."""
        port = port or free_port()
        flags = [f"--host={LOOPBACK}", f"--port={port}", f"--workers={workers}"]
        server = Server([*MANAGE, "serve", *flags], port=port, **self._options("serve"))
        self.processes.append(server)
        server.wait_ready(server.healthy)
        return server

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self.run("status", "--json", check=True).stdout)
        return status

    def sql(self, query: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """Runs and commits one statement. Placeholders are `%s` on either database."""
        if self.database_url:
            with psycopg.connect(self.database_url, autocommit=True) as connection:
                cursor = connection.execute(query, params)
                return cursor.fetchall() if cursor.description else []
        with closing(
            sqlite3.connect(self.sqlite_file, timeout=PATIENCE_SECONDS, isolation_level=None)
        ) as database:
            return database.execute(query % (("?",) * len(params)), params).fetchall()

    def _spawn(self, program: Sequence[str], arguments: Sequence[str]) -> Process:
        process = Process([*program, *arguments], **self._options(arguments[0]))
        self.processes.append(process)
        return process

    def _options(self, name: str) -> dict[str, Any]:
        log = self.folder / f"{len(self.processes)}-{name}.log"
        return {"log": log, "env": self.env, "cwd": self.folder}
