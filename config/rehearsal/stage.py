"""What a rehearsal runs on: a server, workers, four pools and their posts in a channel."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from bot.outbox.pacing import LEASE_MARGIN
from bot.sandbox import Sandbox
from bot.sandbox.wire import Json
from config.rehearsal.deployment import Deployment, Server
from config.rehearsal.postgres import Postgres
from config.rehearsal.processes import LOOPBACK, PATIENCE_SECONDS, Process, ScratchError, free_port
from config.rehearsal.receiver import Receiver

# Seats can be cancelled and have a waitlist. Codes sell out. The giveaway and the meetup, an
# event for parties, are for the channel's members. All are posted there, in this order.
POSTED = CODES, SEATS, GIVEAWAY, MEETUP = "codes", "seats", "giveaway", "meetup"
# A person can have one of the two tickets, which share fewer seats than they have together.
# The workshop is in a lineup of its own, which needs a ticket.
TICKETS = DAY, NIGHT = "day", "night"
WORKSHOP = "workshop"
IN_LINEUPS = (*TICKETS, WORKSHOP)
# People apply for the first of these. A backend reserves slots of the second, and confirms them.
CURATED, SHOP = "curated", "shop"
# These two exist only when offers and holds are to lapse together.
TIMED = HOLDS, OFFERS = "holds", "offers"
CHANNEL = -1001000000002
# Where people forward the channel's posts. The bot is not in it.
FRIENDS = -1001000000004
# How news of a slot reads, whatever the operator has made of the bot's templates.
WON = {SEATS: "Seat won.", CODES: "Code won: "}
PRIZE = "Prize won: "
SEATED = "Party seated."
# What someone is told whose membership cannot be checked for now.
KEPT = "keeps its turn"
LARGEST_PARTY = 4
# The meetup's, each with its choices.
QUESTIONS = {"Your town?": (), "Your meal?": ("Soup", "Rice", "Pie"), "Your talk?": ()}
# A killed worker's messages stay leased for this plus the margin, and a rehearsal waits that out.
READ_TIMEOUT = 5
# Seconds. The worker asks for no round before its time.
DRAW_DELAY = 1
# Far above Telegram's 30 a second, at which a large crowd's replies would take an hour.
SEND_RATE = 1000
# Telegram waits up to two minutes between deliveries; this makes it about two seconds.
RETRY_SCALE = 0.02
# Work is stuck once nothing has moved for longer than any lease or restart can explain.
STUCK_SECONDS = READ_TIMEOUT + LEASE_MARGIN.total_seconds() + PATIENCE_SECONDS
# Shorter than one commit, so that a fault can strike between two of them.
GLANCE_SECONDS = 0.005


class Interrupted(Exception):
    """The operator asked the rehearsal to stop."""


class Stage:
    """The deployment owns the processes, and ends them."""

    def __init__(
        self,
        deployment: Deployment,
        sandbox: Sandbox,
        stop: threading.Event | None = None,
        postgres: Postgres | None = None,
        servers: int = 0,
    ) -> None:
        """`postgres` is the database's server, if it is the stage's own to restart."""
        self.deployment, self.sandbox, self.postgres = deployment, sandbox, postgres
        # Within the longest lead of a reminder.
        self.meetup_starts = datetime.now(UTC).replace(microsecond=0) + timedelta(days=20)
        self._stop = stop or threading.Event()
        self._port = free_port()
        # Two of each can race on PostgreSQL. SQLite is run as `up` runs it.
        self._copies = 2 if deployment.database_url else 1
        self._servers = servers or self._copies
        self.server: Server
        self.workers: list[Process] = []
        self.receiver: Receiver | None = None
        sandbox.retry_scale = RETRY_SCALE
        deployment.env.update(
            DIBS_API_RATE="1000000",
            DIBS_BEACON_KEY=sandbox.beacon.key,
            DIBS_BEACON_URL=sandbox.beacon_url,
            DIBS_DRAW_DELAY=str(DRAW_DELAY),
            PUBLIC_URL=f"http://{LOOPBACK}:{self._port}",
            TELEGRAM_API_URL=sandbox.url,
            TELEGRAM_BOT_TOKEN=sandbox.token,
            TELEGRAM_READ_TIMEOUT=str(READ_TIMEOUT),
            TELEGRAM_SEND_RATE=str(SEND_RATE),
        )

    def open(self, slots: int, prizes: int = 1, seats: int = LARGEST_PARTY) -> Json:
        """Set a migrated deployment up as an operator would, and return the post of the codes."""
        self.sandbox.add_chat(CHANNEL)
        self.sandbox.add_chat(FRIENDS, "supergroup")
        self.sandbox.set_bot_status(FRIENDS, "left", deliver=False)
        gate = f"--require-chat={CHANNEL}"
        flags = {
            CODES: self._with_codes(CODES, slots, WON[CODES]),
            SEATS: [f"--capacity={slots}", "--waitlist", f"--win-message={WON[SEATS]}"],
            GIVEAWAY: [
                *self._with_codes(GIVEAWAY, prizes, PRIZE),
                *("--draw", "--closes=2037-01-01T00:00", gate),
            ],
            MEETUP: [
                *(f"--capacity={seats}", "--waitlist", f"--win-message={SEATED}", gate),
                *(f"--starts={self.meetup_starts.isoformat()}", f"--max-party={LARGEST_PARTY}"),
                *(f"--ask={'|'.join([text, *choices])}" for text, choices in QUESTIONS.items()),
            ],
        }
        # A channel takes a post every three seconds, which pass while the rest is set up.
        self.start_workers()
        for pool in POSTED:
            self.run("createpool", pool, *flags[pool])
            self.run("announce", pool, f"--chat={CHANNEL}")
        self.run("setwebhook")
        self.start_server()
        if not self.wait(lambda: len(self.sandbox.messages(CHANNEL)) == len(POSTED)):
            raise ScratchError(f"The channel's posts were not sent:\n{self.workers[0].output}")
        return self.sandbox.messages(CHANNEL)[0]

    def send_webhooks_to(self, receiver: Receiver) -> None:
        """Call it before the stage is opened, so that every event is due to it."""
        self.receiver, self.deployment.env["DIBS_PRIVATE_ENDPOINTS"] = receiver, "true"
        self.run("addendpoint", receiver.url)

    def open_lineups(self, seats: int, shared: int) -> None:
        for pool in IN_LINEUPS:
            self.run("createpool", pool, f"--capacity={seats}", "--waitlist")
        options = (f"--pool={pool}" for pool in TICKETS)
        self.run("createlineup", "tickets", *options, f"--capacity={shared}")
        self.run("createlineup", "extras", f"--pool={WORKSHOP}", "--requires=tickets")

    def _with_codes(self, pool: str, count: int, news: str) -> list[str]:
        file = self.deployment.folder / f"{pool}.txt"
        file.write_text("".join(f"{pool.upper()}-{number}\n" for number in range(count)))
        return [f"--codes={file}", f"--win-message={news}{{code}}"]

    def run(self, *arguments: str) -> None:
        self.pause(0)
        self.deployment.run(*arguments, check=True)

    def start_server(self) -> None:
        self.server = self.deployment.serve(self._servers, self._port)

    def start_workers(self) -> None:
        deployment, copies = self.deployment, range(self._copies)
        if has_broker := bool(deployment.env.get("CELERY_BROKER_URL")):
            celery = [deployment.start_celery("worker") for _ in copies]
            self.workers = [*celery, deployment.start_celery("beat")]
        else:
            self.workers = [deployment.start("work") for _ in copies]
        for worker in self.workers[: self._copies]:
            worker.wait_output("[queues]" if has_broker else "Working.")

    def pause(self, seconds: float = GLANCE_SECONDS) -> None:
        """An interruption is raised only here, never halfway through starting a process."""
        if self._stop.wait(seconds):
            raise Interrupted

    def wait(
        self,
        done: Callable[[], bool],
        progress: Callable[[], object] = lambda: None,
        every: float = GLANCE_SECONDS,
    ) -> bool:
        """False if `progress` stood still for too long first."""
        last, moved_at = progress(), time.monotonic()
        while not done():
            if (now := progress()) != last:
                last, moved_at = now, time.monotonic()
            elif time.monotonic() - moved_at > STUCK_SECONDS:
                return False
            self.pause(every)
        return True
