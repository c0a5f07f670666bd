"""A PostgreSQL server in a temporary folder, on a loopback port."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from config.rehearsal.processes import LOOPBACK, Process, ScratchError, free_port

HOW_TO_INSTALL = "Install the PostgreSQL server (apt install postgresql, brew install postgresql)."
USER = "dibs"
# Several servers and workers each hold a pool of connections; the default of 100 runs out.
MAX_CONNECTIONS = 300


def find_binaries() -> Path | None:
    """The folder of the server's programs. Debian keeps it off PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(installed, key=lambda path: float(path.parents[1].name), default=None)
    return newest.parent if newest else None


def unprivileged() -> dict[str, Any]:
    """Process options that drop root, as which PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Databases:
    """Those of a server that is running, whichever process started it."""

    def __init__(self, port: int, password: str) -> None:
        self.port = port
        self.password = password

    def url(self, database: str = "postgres") -> str:
        return f"postgres://{USER}:{self.password}@{LOOPBACK}:{self.port}/{database}"

    def create_database(self, template_url: str | None = None) -> str:
        """Returns the URL of a new database: empty, or a copy of one that nobody is using."""
        name = f"dibs_{secrets.token_hex(6)}"
        template = _database_name(template_url) if template_url else "template0"
        self._execute("CREATE DATABASE {} TEMPLATE {}", name, template)
        return self.url(name)

    def drop_database(self, url: str) -> None:
        self._execute("DROP DATABASE {} WITH (FORCE)", _database_name(url))

    def _execute(self, statement: str, *names: str) -> None:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))


class Postgres(Databases):
    """As a context manager it starts, and at the end stops and removes its files.

    `durable` makes commits wait for the disk, as they do in production. Without it they still
    survive `crash()`, which leaves the operating system's cache alone.
    """

    def __init__(self, *, durable: bool = False) -> None:
        binaries = find_binaries()
        if binaries is None:
            raise ScratchError(f"initdb was not found. {HOW_TO_INSTALL}")
        self.binaries = binaries
        self.durable = durable
        # Every account on the machine can reach a loopback port.
        super().__init__(free_port(), password=secrets.token_hex(16))
        self._folder = Path(tempfile.mkdtemp(prefix="dibs-postgres-"))
        self._data = self._folder / "data"
        self._server: Process | None = None

    @property
    def pid(self) -> int:
        assert self._server
        return self._server.pid

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def start(self) -> None:
        """Returns once the server answers. The port and the data are those of the last start."""
        if not self._data.exists():
            self._initialise()
        options = {
            "listen_addresses": LOOPBACK,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": MAX_CONNECTIONS,
            "fsync": self.durable,
            "full_page_writes": self.durable,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        self._server = Process(
            [self.binaries / "postgres", "-D", self._data, *flags],
            log=self._folder / "server.log",
            cwd=self._folder,
            **unprivileged(),
        )
        self._server.wait_ready(self._answers)

    def stop(self) -> None:
        """A clean shutdown that does not wait for clients to leave."""
        self._end(signal.SIGINT)

    def crash(self) -> None:
        """Ends every server process with no checkpoint, so that the next start must recover."""
        self._end(signal.SIGQUIT)

    def restart(self) -> None:
        self.stop()
        self.start()

    def remove(self) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def _initialise(self) -> None:
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        if account := unprivileged():
            for path in (self._folder, password_file):
                os.chown(path, account["user"], account["group"])
        result = subprocess.run(
            [
                self.binaries / "initdb",
                f"--pgdata={self._data}",
                f"--username={USER}",
                f"--pwfile={password_file}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                # Under plain C, a search that ignores case would do so for ASCII alone.
                "--locale=C.UTF-8",
                "--no-sync",
            ],
            cwd=self._folder,
            capture_output=True,
            text=True,
            **account,
        )
        if result.returncode:
            raise ScratchError(f"initdb failed:\n{result.stderr}")

    def _end(self, number: signal.Signals) -> None:
        if self._server:
            self._server.stop(number)
            self._server = None

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


def _database_name(url: str) -> str:
    return urlsplit(url).path.removeprefix("/")
