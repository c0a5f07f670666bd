"""A stage that is made for one rehearsal and leaves nothing behind."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bot.sandbox import Sandbox
from config.rehearsal.deployment import Deployment
from config.rehearsal.pgbouncer import PgBouncer
from config.rehearsal.postgres import Postgres
from config.rehearsal.stage import Stage


@contextmanager
def scratch_stage(
    *, postgresql: bool, seed: int, stop: threading.Event, pgbouncer: bool = False
) -> Iterator[Stage]:
    # libpq would apply the operator's PGHOSTADDR or PGSSLMODE to the scratch server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dibs-rehearsal-")))
        url = server = None
        if postgresql:
            server = stack.enter_context(Postgres(durable=True))
            url = server.create_database()
            if pgbouncer:
                url = stack.enter_context(PgBouncer(server)).url(url)
        sandbox = stack.enter_context(Sandbox(seed=seed))
        deployment = stack.enter_context(Deployment(folder, url, DIBS_PGBOUNCER=str(pgbouncer)))
        stage = Stage(deployment, sandbox, stop, server)
        stage.run("migrate")
        yield stage
