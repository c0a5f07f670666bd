import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.utils import timezone
from psycopg_pool import PoolTimeout

from config.database.pooler import cursor_that_sets
from pools.kit import clock, probing

# How long to wait for a free connection, unless the server is known to be down.
PATIENCE_SECONDS = 5
# A server that is down says so at once. One that is merely slow must not hold up the wait.
REFUSAL_SECONDS = 0.5
COMPARE_CLOCKS_SECONDS = 5


class DatabaseWrapper(base.DatabaseWrapper):
    # Django defines these two, but its type stubs do not.
    pool: Any
    close_pool: Callable[[], None]
    _next_comparison = 0.0

    def get_connection_params(self) -> dict[str, Any]:
        params = super().get_connection_params()
        if values := self.settings_dict.get("SET_LOCAL"):
            params["cursor_factory"] = cursor_that_sets(values)
        return params

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """By itself, the pool would wait in full for a server that is down, and name no cause."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            return super().get_new_connection(conn_params)
        except PoolTimeout:
            probe = probing.probe(conn_params)
        if wait([probe], REFUSAL_SECONDS).done and (cause := probe.result()):
            raise psycopg.OperationalError(with_advice(cause))
        assert self.pool
        return self.pool.getconn(max(deadline - time.monotonic(), REFUSAL_SECONDS))

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # Tests that move the process's clock switch this off, or it would move it back.
        follows = self.settings_dict.get("FOLLOW_CLOCK", True)
        if follows and time.monotonic() >= DatabaseWrapper._next_comparison:
            asked_at = timezone.now()
            (there,) = self.connection.execute("SELECT clock_timestamp()").fetchone()
            clock.compare(asked_at, there, timezone.now())
            DatabaseWrapper._next_comparison = time.monotonic() + COMPARE_CLOCKS_SECONDS

    def allow_more_connections(self, more: int) -> None:
        """The pool opens them only while all the others are in use."""
        self.pool.resize(self.pool.min_size, self.pool.max_size + more)

    @contextmanager
    def own_pool(self) -> Iterator[None]:
        """Give this thread a pool of its own. Otherwise all threads share the class's pool."""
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
