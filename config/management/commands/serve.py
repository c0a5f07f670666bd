import gc
import socket
import threading
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from granian import Granian
from granian.constants import HTTPModes, Interfaces

from config.deployment import background
from config.deployment.running import (
    disconnect,
    end_with_parent,
    require_ready_database,
    watch_database,
)
from pools.kit import commands

# Each of Telegram's 100 connections needs a thread to wait in, and all may come to one worker.
# Waiting threads hold no database connection, and the others share a pool of eight.
THREADS = 128
# The most connections that one worker keeps open, idle ones included.
CONNECTIONS = 1024
# How long requests may go on after SIGTERM. Telegram delivers again an update that is cut off.
GRACE_SECONDS = 3


class Command(commands.Command):
    help = "Run the production web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        parser.add_argument("--workers", type=int, default=1, help="server processes (default 1)")

    def handle(self, *, host: str, port: int, workers: int, child: bool, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.")
        address = require_free_port(host, port)
        require_ready_database()
        disconnect()
        if child:
            end_with_parent()
        else:
            self.stdout.write(f"Serving on http://{host}:{port}/ with {workers} worker(s).")
        Granian(
            "config.wsgi:application",
            address=address,
            port=port,
            interface=Interfaces.WSGI,
            http=HTTPModes.http1,
            websockets=False,
            workers=workers,
            blocking_threads=THREADS,
            backpressure=CONNECTIONS,
            respawn_failed_workers=True,
            workers_kill_timeout=GRACE_SECONDS,
            log_dictconfig={"loggers": {"_granian": {"level": "ERROR"}}},
            log_level="error",  # type: ignore[arg-type]
        ).serve(target_loader=_load, wrap_loader=False)


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default 127.0.0.1")
    parser.add_argument("--port", type=_port, default=settings.PORT, help="default PORT, or 8000")
    parser.add_argument("--child", action="store_true", help=SUPPRESS)


def _port(typed: str) -> int:
    try:
        return int(typed)
    except ValueError:
        raise ArgumentTypeError("it, or else PORT, must be a number") from None


def require_free_port(host: str, port: int) -> str:
    """Granian shares a port that another Granian holds, and would take half of its requests."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}") from None


def _load() -> Any:
    end_with_parent()
    from config.wsgi import application

    is_outdated = threading.Event()
    watch_database(then=is_outdated.set)
    background.keep_watch(is_server=True)
    # What has been loaded so far is never garbage, so a rush should not pay for searching it.
    gc.freeze()
    gc.set_threshold(20_000)
    return lambda *request: (_refuse if is_outdated.is_set() else application)(*request)


def _refuse(environ: dict[str, Any], start_response: Any) -> list[bytes]:
    """Telegram keeps an update that gets a 503, and delivers it to the next server."""
    start_response("503 Service Unavailable", [("Content-Type", "text/plain")])
    return [b"The database has been upgraded or restored. Dibs must be started again.\n"]
