"""The faults of a rehearsal: when each strikes, and how often it really did."""

import random
from collections import Counter
from collections.abc import Callable, Collection
from operator import itemgetter

from bot.sandbox import Cut, Error, Stall
from bot.sandbox.beacon import BeaconFault
from bot.sandbox.sandbox import UNHEARD_OF
from config.rehearsal.stage import READ_TIMEOUT, Stage

FAULTS = {
    "duplicate": "updates delivered again",
    "reorder": "updates overtaken by the next",
    "overlap": "updates delivered twice at once",
    "lost-response": "responses lost on the way back",
    "late": "presses that came too late to be answered",
    "kill-server": "kill -9 of the server",
    "kill-worker": "kill -9 of the workers, mid-call",
    "drop-connections": "drops of every database connection",
    "restart-postgresql": "crashes and restarts of PostgreSQL",
    "429": "sends answered 429",
    "5xx": "sends answered 5xx",
    "cut": "sends accepted, then cut off",
    "gate": "checks of membership answered 429 or 500",
    "kill-draw": "kill -9 of the workers, during the draw",
    "beacon": "answers of a beacon that is down or lies",
}
# These last from the first post to the end, so they happen only when they are asked for by name.
REFUSALS = {
    "entities": "calls refused for their formatting",
    "buttons": "calls refused for an optional kind of button",
}
NOT_FOR_SQLITE = NEEDS_POSTGRESQL, RESTART = "drop-connections", "restart-postgresql"
KILLS = ("kill-server", "kill-worker")
# The sandbox's name for each fault of delivery, and the share of updates that draw it. Few
# updates have another close behind them, so many must draw `reorder`.
DELIVERY = {
    "duplicate": ("duplicate", 0.1),
    "reorder": ("reorder", 0.3),
    "overlap": ("overlap", 0.1),
    "lost-response": ("lose_response", 0.05),
}
LATE_PRESSES = 0.05
# A 5xx may come before or after the message went out. A 429 has no share: each stops all sending
# for a second.
SENDS: dict[str, list[tuple[Error | Cut, float]]] = {
    "429": [(Error(429, retry_after=1), 0.0)],
    "5xx": [(Error(500), 0.02), (Error(502, html=True, accepted=True), 0.02)],
    "cut": [(Cut(accepted=True), 0.05)],
}
# These checks fail one after another. In the second after the 429, Dibs makes no check at all.
FAILED_CHECKS = [*[Error(500)] * 5, Error(429, retry_after=1)]
BEACON_FAULTS: tuple[BeaconFault, ...] = ("down", "lying")
# Each fault strikes once a round. Two rounds show that Dibs also survives a fault after one.
FEWEST_ROUNDS = 2
PEOPLE_A_ROUND = 1000
DROP_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid != pg_backend_pid()
"""


class Faults:
    def __init__(self, stage: Stage, names: Collection[str]) -> None:
        self._stage, self._sandbox = stage, stage.sandbox
        self._names = [name for name in (*FAULTS, *REFUSALS) if name in names]
        if "entities" in names:
            self._sandbox.refuse_entities(words=_refusal("entities"))
        if "buttons" in names:
            self._sandbox.refuse_buttons(words=_refusal("buttons"))
        self._struck: Counter[str] = Counter()
        self._blows = {
            "kill-server": self._kill_server,
            "kill-worker": self._kill_workers,
            NEEDS_POSTGRESQL: self._drop_connections,
            RESTART: self._restart_postgresql,
            "gate": self._spoil_checks,
        }

    def begin(
        self, people: int, seed: int, *, kills_until: float = 1
    ) -> list[tuple[int, Callable[[], None]]]:
        """Start the random faults. Return the others, each with the arrivals that it waits for.

        All kills have struck once the share `kills_until` of the people has arrived.
        """
        shares = dict(DELIVERY[name] for name in self._names if name in DELIVERY)
        self._sandbox.delivery_faults(**shares)
        self._sandbox.delay_presses(LATE_PRESSES if "late" in self._names else 0)
        rounds = max(FEWEST_ROUNDS, people // PEOPLE_A_ROUND)
        for fault, share in (each for name in self._names for each in SENDS.get(name, [])):
            self._sandbox.fail_randomly("sendMessage", fault, share)
            for number in range(rounds):
                # Most people get a message, so these come however small the crowd and the share.
                self._sandbox.fail("sendMessage", fault, after=people * number // (2 * rounds))
        strikes = [name for name in self._names if name in self._blows] * rounds
        random.Random(f"strikes {seed}").shuffle(strikes)
        planned = []
        for number, name in enumerate(strikes, 1):
            span = int(people * kills_until) if name in KILLS else people
            planned.append((span * number // (len(strikes) + 1), self._blows[name]))
        return sorted(planned, key=itemgetter(0))

    def strike(self, name: str) -> None:
        """Make this fault happen now, if the rehearsal was asked for it."""
        if name in self._names:
            self._blows[name]()

    def kill_the_draw(self) -> None:
        if "kill-draw" in self._names:
            self._struck["kill-draw"] += all(worker.running for worker in self._stage.workers)
            self._replace_workers()

    def spoil_the_beacon(self) -> None:
        """Have the beacon fail in each way, until a worker has met that failure."""
        beacon = self._sandbox.beacon
        for fault in BEACON_FAULTS if "beacon" in self._names else ():
            beacon.fault = fault
            self._struck["beacon"] += self._wait_for_a_fetch()
        beacon.fault = None

    def _wait_for_a_fetch(self) -> bool:
        requests = self._sandbox.beacon.requests
        before = len(requests)
        return self._stage.wait(lambda: len(requests) > before)

    def counts(self) -> dict[str, int]:
        """How often each requested fault happened."""
        happened = Counter(self._struck)
        for name, (known_as, _) in DELIVERY.items():
            happened[name] = self._sandbox.fault_counts[known_as]
        happened["late"] = len(self._sandbox.late_answers)
        happened["cut"] = self._sandbox.fault_counts["cut"]
        for call in self._sandbox.calls_to("sendMessage"):
            happened["429"] += call.status == 429
            happened["5xx"] += call.status >= 500
        for name in REFUSALS:
            happened[name] = self._sandbox.fault_counts[_refusal(name)]
        checks = self._sandbox.calls_to("getChatMember")
        happened["gate"] = sum(call.status in (429, 500) for call in checks)
        return {name: happened[name] for name in self._names}

    def _kill_server(self) -> None:
        self._wait_for_the_rush()
        self._struck["kill-server"] += self._stage.server.running
        self._stage.server.kill()
        self._stage.start_server()

    def _kill_workers(self) -> None:
        """The worst moment: Telegram has taken a message, and its sender does not know yet."""
        counts = self._sandbox.fault_counts
        before = counts["stall"]
        self._sandbox.fail("sendMessage", Stall(READ_TIMEOUT, accepted=True))
        self._stage.wait(lambda: counts["stall"] > before or self._is_idle())
        self._struck["kill-worker"] += counts["stall"] > before
        self._replace_workers()

    def _replace_workers(self) -> None:
        for worker in self._stage.workers:
            worker.kill()
        self._stage.start_workers()

    def _drop_connections(self) -> None:
        self._wait_for_the_rush()
        dropped = self._stage.deployment.sql(DROP_CONNECTIONS)
        self._struck["drop-connections"] += any(ended for (ended,) in dropped)

    def _restart_postgresql(self) -> None:
        """One time it crashes, so that it must recover, and the next it shuts down cleanly."""
        if postgres := self._stage.postgres:
            self._wait_for_the_rush()
            (postgres.stop if self._struck[RESTART] % 2 else postgres.crash)()
            postgres.start()
            self._struck[RESTART] += 1

    def _spoil_checks(self) -> None:
        for fault in FAILED_CHECKS:
            self._sandbox.fail("getChatMember", fault)

    def _wait_for_the_rush(self) -> None:
        """Until the server is seen to be answering, with the next updates on their way."""
        sandbox = self._sandbox
        before = len(sandbox.acknowledged)
        self._stage.wait(lambda: len(sandbox.acknowledged) > before or not sandbox.pending_updates)

    def _is_idle(self) -> bool:
        unsent = "SELECT 1 FROM bot_message WHERE settled_at IS NULL LIMIT 1"
        return not self._sandbox.pending_updates and not self._stage.deployment.sql(unsent)


def _refusal(name: str) -> str:
    """Words that do not tell Dibs what is wrong, and that differ so that each can be counted."""
    return f"{UNHEARD_OF}_{list(REFUSALS).index(name)}"
