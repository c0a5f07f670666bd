"""The sandbox that `up` runs without a token, and the folder that holds all of that play."""

import fcntl
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone

from config.environment import env_file, read_environment
from config.generated import private_folder
from config.rehearsal.deployment import AWKWARD_ZONE
from pools.kit.commands import ACTOR
from pools.lifecycle import create_pool
from pools.lineups.changing import create_lineup

if TYPE_CHECKING:
    from bot.sandbox import Sandbox

DATABASE, WORLD, ENV_FILE, LOCK = "dibs.sqlite3", "world.json", "sandbox.env", "sandbox.lock"
# Emptied in the environment, so that play never reaches a real bot, its data or its operator.
SHUT_OUT = (
    "DATABASE_URL",
    "CELERY_BROKER_URL",
    "ALERT_EMAIL",
    "DIBS_ALERT_CHAT",
    "DIBS_BACKUP_DIR",
    "DIBS_BEACON_KEY",
    "DIBS_BEACON_URL",
    "DIBS_FORWARD_URL",
    "PUBLIC_URL",
    "TELEGRAM_API_URL",
    "TELEGRAM_BOT_TOKEN",
    "TELEGRAM_PROXY_URL",
)
# The operator's own settings that apply to the demo too.
CARRIED_OVER = {
    "time_zone",
    "dibs_language",
    "dibs_owner",
    "dibs_allowed_hosts",
    "dibs_require_2fa",
    "dibs_draw_delay",
}
# These apply unless the operator has set them. The delay is long enough to watch a draw wait.
DEFAULTS = {"TIME_ZONE": AWKWARD_ZONE, "DIBS_DRAW_DELAY": 10}
DEMO_GIVEAWAY = "giveaway"
DEMO_EVENT = "event"
DEMO_LINEUP = "workshops"


def entered() -> bool:
    """Whether this process has the environment that `export_line` gives."""
    return env_file().resolve() == settings.DATA_DIR / ENV_FILE


def environment() -> dict[str, str]:
    """The sandbox's address is in the file, so these stay right if a restart changes its port."""
    folder = _folder()
    paths = {"DIBS_DATA_DIR": str(folder), "DIBS_ENV_FILE": str(folder / ENV_FILE)}
    return paths | dict.fromkeys(SHUT_OUT, "")


def export_line() -> str:
    pairs = (f"{name}={value and shlex.quote(value)}" for name, value in environment().items())
    return f"export {' '.join(pairs)}"


@contextmanager
def running(chat_port: int, public_url: str) -> Iterator["Sandbox"]:
    folder = private_folder(_folder())
    with (folder / LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(
                f"Another `up` is running the sandbox in {folder}. "
                "Stop it, or give this one its own DIBS_DATA_DIR."
            ) from None
        with _open_world(folder, chat_port) as sandbox:
            sandbox.furnish()
            carried = read_environment().model_dump(include=CARRIED_OVER, exclude_unset=True)
            lines = {
                **DEFAULTS,
                **{name.upper(): value for name, value in carried.items()},
                "DIBS_BACKUP_DIR": "none",
                "DIBS_BEACON_KEY": sandbox.beacon.key,
                "DIBS_BEACON_URL": sandbox.beacon_url,
                "PUBLIC_URL": public_url,
                "TELEGRAM_API_URL": sandbox.url,
                "TELEGRAM_BOT_TOKEN": sandbox.token,
            }
            (folder / ENV_FILE).write_text("".join(f"{k}={v}\n" for k, v in lines.items()))
            yield sandbox


def create_demos() -> None:
    create_pool("demo", ACTOR, title="Demo: three seats", capacity=3, waitlist=True)
    create_pool(
        DEMO_GIVEAWAY,
        ACTOR,
        title="Demo: two prizes",
        capacity=2,
        is_draw=True,
        show_winners=True,
        closes_at=timezone.now().replace(second=0, microsecond=0) + timedelta(days=7),
    )
    start = (timezone.localtime() + timedelta(days=7)).replace(
        hour=19, minute=0, second=0, microsecond=0
    )
    create_pool(
        DEMO_EVENT,
        ACTOR,
        title="Demo: an evening for ten",
        capacity=10,
        waitlist=True,
        max_party=3,
        starts_at=start,
        ends_at=start + timedelta(hours=2),
        place="The library",
        remind_seconds=[86400, 3600],
    )
    workshops = [
        create_pool(name.lower(), ACTOR, title=name, capacity=2, waitlist=True)
        for name in ("Pottery", "Printing", "Weaving")
    ]
    create_lineup(DEMO_LINEUP, ACTOR, workshops, title="Demo: one workshop of three")


def _folder() -> Path:
    return settings.DATA_DIR if entered() else settings.DATA_DIR / "sandbox"


def _open_world(folder: Path, port: int) -> "Sandbox":
    """A world ends with its database, and a database that has lost its world gets one to fit."""
    # Imported here, so that `up` with a token never loads the sandbox.
    from bot.sandbox import Sandbox
    from bot.sandbox.store import Unreadable
    from config.rehearsal.queries import read_past

    database, world = folder / DATABASE, folder / WORLD
    if not database.exists():
        world.unlink(missing_ok=True)
    try:
        past = read_past(database) if database.exists() and not world.exists() else None
        return Sandbox(port=port, flood_limits=True, file=world, past=past)
    except Unreadable as error:
        raise CommandError(f"{error}. Delete it to go on without the old chats.") from None
    except sqlite3.Error as error:
        raise CommandError(f"Cannot read {database}: {error}") from None
