import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from config.database.pooler import cursor_that_sets
from pools.kit import probing

# For a free connection, while the server is not known to be down.
PATIENCE_SECONDS = 5
# A server that is down says so at once. One that is merely slow must not hold up the wait.
REFUSAL_SECONDS = 0.5


class DatabaseWrapper(base.DatabaseWrapper):
    # Django's own, which its stubs lack.
    pool: Any
    close_pool: Callable[[], None]

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        if values := self.settings_dict.get("SET_LOCAL"):
            params["cursor_factory"] = cursor_that_sets(values)
        return params

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """The pool waits as long for a server that is down as for its turn, and names no cause."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            return super().get_new_connection(conn_params)
        except PoolTimeout:
            probe = probing.probe(conn_params)
        if wait([probe], REFUSAL_SECONDS).done and (cause := probe.result()):
            raise psycopg.OperationalError(with_advice(cause))
        assert self.pool
        return self.pool.getconn(max(deadline - time.monotonic(), REFUSAL_SECONDS))

    @contextmanager
    def own_pool(self) -> Iterator[None]:
        """Django has one wrapper for each thread, and all of them share the class's pools."""
        options = self.settings_dict["OPTIONS"]
        options = {**options, "pool": {**options["pool"], "max_size": 1}}
        self.settings_dict = {**self.settings_dict, "OPTIONS": options}
        self._connection_pools: dict[str, Any] = {}
        try:
            yield
        finally:
            self.close_pool()


def with_advice(cause: str) -> str:
    """The first line of a failure to connect. PgBouncer's own words do not say what to do."""
    line = cause.strip().partition("\n")[0].rstrip(".")
    if "unsupported startup parameter" in line:
        return f"{line}. Behind PgBouncer, set DIBS_PGBOUNCER=true"
    return line
