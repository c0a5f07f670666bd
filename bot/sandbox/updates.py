"""The queue of updates that the bot has not yet acknowledged."""

import json
import secrets
import threading
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.sandbox.wire import Json

# Telegram's own lifetimes, in seconds.
MESSAGE_LIFETIME = 24 * 3600
QUERY_LIFETIME = 150.0
# Telegram drops, in silence, an update that would make the queue longer than this.
MAX_BACKLOG = 100_000
QUERIES = ("callback_query", "pre_checkout_query", "shipping_query")
# Telegram sends these only to a bot that asks for them.
OPT_IN = ("chat_member", "message_reaction", "message_reaction_count")
# As many as the chat page can usefully list.
RECENT_UPDATES = 100


def kind_of(update: Json) -> str:
    return next((name for name in update if name != "update_id"), "")


def lane_of(update: Json) -> tuple[str, int]:
    """Name the first-in, first-out queue in which Telegram would put this update."""
    kind = kind_of(update)
    content = update.get(kind, {})
    if kind in QUERIES:
        return kind, content.get("from", {}).get("id", 0)
    if kind == "chat_member":
        return kind, content["new_chat_member"]["user"]["id"]
    return kind if kind == "my_chat_member" else "message", content.get("chat", {}).get("id", 0)


@dataclass(slots=True, eq=False)
class Pending:
    id: int
    lane: tuple[str, int]
    body: bytes
    expires_at: float
    # Queued behind a higher id, which only the sandbox can do. An offset must not skip it unseen.
    late: bool
    polled: bool = False
    faults: set[str] = field(default_factory=set)


class Updates:
    """Every method needs the lock of `changed`."""

    def __init__(self, changed: threading.Condition) -> None:
        self.pending: OrderedDict[Pending, None] = OrderedDict()
        self.acknowledged: set[int] = set()
        self.times_queued: Counter[int] = Counter()
        self.recent: deque[Json] = deque(maxlen=RECENT_UPDATES)
        self.allowed: list[str] = []
        self.query_lifetime = QUERY_LIFETIME
        self.listener: Callable[[Pending], object] | None = None
        # Telegram's range. Never seeded: a bot's database outlives the sandbox, and would take a
        # second run's updates for duplicates.
        self.last_id = 2_000_000 + secrets.randbelow(998_000_000)
        self.highest_queued = 0
        self._changed = changed

    def issue(self, kind: str, content: Json, deliver: bool) -> Json:
        """Number a new update. The caller gets a copy that shares nothing with the sandbox."""
        self.last_id += 1
        update = {"update_id": self.last_id, kind: content}
        self.recent.append(update)
        if deliver:
            self.add(update)
        copy: Json = json.loads(json.dumps(update))
        return copy

    def add(self, update: Json) -> None:
        kind, id = kind_of(update), update["update_id"]
        if not self.wanted(kind) or len(self.pending) >= MAX_BACKLOG:
            return
        lifetime = self.query_lifetime if kind in QUERIES else MESSAGE_LIFETIME
        entry = Pending(
            id,
            lane_of(update),
            json.dumps(update).encode(),
            expires_at=time.monotonic() + lifetime,
            late=id <= self.highest_queued,
        )
        self.highest_queued = max(self.highest_queued, id)
        self.last_id = max(self.last_id, id)
        self.times_queued[id] += 1
        self.pending[entry] = None
        if self.listener:
            self.listener(entry)

    def wanted(self, kind: str) -> bool:
        return kind in self.allowed if self.allowed else kind not in OPT_IN

    def allow(self, kinds: list[str] | None) -> None:
        if kinds is not None:
            self.allowed = kinds

    def acknowledge(self, entry: Pending) -> None:
        self.acknowledged.add(entry.id)
        self.drop(entry)

    def drop(self, entry: Pending) -> None:
        self.pending.pop(entry, None)
        if not self.pending:
            self._changed.notify_all()

    def drop_all_but(self, newest: int) -> None:
        while len(self.pending) > newest:
            self.drop(next(iter(self.pending)))
