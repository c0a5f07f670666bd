"""A stage that is made for one rehearsal and leaves nothing behind."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.sandbox import Sandbox
from config.rehearsal.broker import Broker
from config.rehearsal.deployment import Deployment
from config.rehearsal.pgbouncer import PgBouncer
from config.rehearsal.postgres import Postgres
from config.rehearsal.receiver import Receiver
from config.rehearsal.stage import Stage


@dataclass(frozen=True)
class Layout:
    # `sqlite`, `postgresql` or `pgbouncer`.
    database: str
    # With none given, there are as many as there are workers.
    servers: int = 0
    celery: bool = False
    webhooks: bool = False


@contextmanager
def scratch_stage(layout: Layout, seed: int, stop: threading.Event) -> Iterator[Stage]:
    # libpq would apply the operator's PGHOSTADDR or PGSSLMODE to the scratch server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dibs-rehearsal-")))
        url = server = None
        pgbouncer = layout.database == "pgbouncer"
        if layout.database != "sqlite":
            server = stack.enter_context(Postgres(durable=True))
            url = server.create_database()
            if pgbouncer:
                url = stack.enter_context(PgBouncer(server)).url(url)
        sandbox = stack.enter_context(Sandbox(seed=seed))
        deployment = stack.enter_context(Deployment(folder, url, DIBS_PGBOUNCER=str(pgbouncer)))
        stage = Stage(deployment, sandbox, stop, server, layout.servers)
        stage.run("migrate")
        if layout.celery:
            deployment.env["CELERY_BROKER_URL"] = stack.enter_context(Broker(folder)).url
        if layout.webhooks:
            stage.send_webhooks_to(stack.enter_context(Receiver()))
        yield stage
