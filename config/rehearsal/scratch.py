"""A stage that is made for one rehearsal and leaves nothing behind."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bot.sandbox import Sandbox
from config.rehearsal.deployment import Deployment
from config.rehearsal.postgres import Postgres
from config.rehearsal.stage import Stage


@contextmanager
def scratch_stage(*, postgresql: bool, seed: int, stop: threading.Event) -> Iterator[Stage]:
    # libpq would apply the operator's PGHOSTADDR or PGSSLMODE to the scratch server.
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dibs-rehearsal-")))
        url = stack.enter_context(Postgres(durable=True)).create_database() if postgresql else None
        sandbox = stack.enter_context(Sandbox(seed=seed))
        stage = Stage(stack.enter_context(Deployment(folder, url)), sandbox, stop)
        stage.run("migrate")
        yield stage
