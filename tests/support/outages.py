"""Two ways for a scratch PostgreSQL to be away."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def stopped(postgres):
    postgres.crash()
    yield
    postgres.start()


@contextmanager
def frozen(postgres):
    parent = postgres.pid
    os.kill(parent, signal.SIGSTOP)
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()

    def tell_children(number):
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)

    tell_children(signal.SIGSTOP)
    try:
        yield
    finally:
        tell_children(signal.SIGCONT)
        os.kill(parent, signal.SIGCONT)
