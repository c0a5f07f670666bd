"""A PgBouncer in transaction mode, in front of a scratch PostgreSQL."""

import os
import shutil
import socket
import tempfile
from pathlib import Path
from typing import Self

from config.rehearsal.postgres import MAX_CONNECTIONS, USER, Databases, unprivileged
from config.rehearsal.processes import LOOPBACK, Process, ScratchError, free_port

HOW_TO_INSTALL = "Install PgBouncer (apt install pgbouncer, brew install pgbouncer)."
# The last three lines make whatever counts on a session fail at once, not now and then.
CONFIGURATION = """\
[databases]
* = host={host} port={server_port}
[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
max_client_conn = {clients}
log_connections = 0
log_disconnections = 0
pool_mode = transaction
server_round_robin = 1
server_reset_query = DISCARD ALL
server_reset_query_always = 1
"""


def find_pgbouncer() -> str | None:
    """Debian keeps it off an ordinary user's PATH."""
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class PgBouncer:
    """As a context manager it starts, and at the end stops and removes its files."""

    def __init__(self, server: Databases) -> None:
        self._server = server
        self.port = free_port()

    def url(self, direct_url: str) -> str:
        """The same database, through the pooler."""
        return direct_url.replace(f":{self._server.port}/", f":{self.port}/")

    def __enter__(self) -> Self:
        if not (binary := find_pgbouncer()):
            raise ScratchError(f"pgbouncer was not found. {HOW_TO_INSTALL}")
        self._folder = folder = Path(tempfile.mkdtemp(prefix="dibs-pgbouncer-"))
        (folder / "users").write_text(f'"{USER}" "{self._server.password}"\n')
        (folder / "pgbouncer.ini").write_text(
            CONFIGURATION.format(
                host=LOOPBACK,
                port=self.port,
                server_port=self._server.port,
                clients=MAX_CONNECTIONS,
            )
        )
        if account := unprivileged():
            for path in (folder, *folder.iterdir()):
                os.chown(path, account["user"], account["group"])
        self._process = Process(
            [binary, "pgbouncer.ini"], log=folder / "pgbouncer.log", cwd=folder, **account
        )
        try:
            self._process.wait_ready(self._listens)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        shutil.rmtree(self._folder)

    def _listens(self) -> bool:
        with socket.socket() as client:
            return client.connect_ex((LOOPBACK, self.port)) == 0
