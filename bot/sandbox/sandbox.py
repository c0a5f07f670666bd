"""The sandbox as tests and commands see it. Any thread may call it."""

import copy
import time
from collections import Counter
from pathlib import Path
from typing import Self

from aiohttp import web

from bot.sandbox import beacon
from bot.sandbox.api import Api
from bot.sandbox.calls import Call
from bot.sandbox.faults import Error, Fault, Scripted
from bot.sandbox.flood import FloodLimits
from bot.sandbox.page import Page, furnish
from bot.sandbox.person import Person
from bot.sandbox.rooms import Rooms
from bot.sandbox.server import HOST, Server
from bot.sandbox.standing_faults import (
    OPTIONAL_IN_KEYBOARDS,
    FloodWait,
    RefusedButtons,
    RefusedEntities,
)
from bot.sandbox.store import Past, Store
from bot.sandbox.updates import kind_of
from bot.sandbox.wire import Json, Refusal
from bot.sandbox.world import BOT_USERNAME, World

# Telegram's limit on a file of any kind.
MAX_UPLOAD_BYTES = 50 * 1024 * 1024
# An error that Telegram does not have, and that names nothing, so no bot can know what it means.
UNHEARD_OF = "Bad Request: QUUX_UNSUPPORTED"


class Sandbox(Rooms):
    def __init__(
        self,
        token: str = "4242:sandbox-token",
        port: int = 0,
        latency: float = 0.0,
        flood_limits: bool = False,
        rate: float = 30,
        seed: int = 0,
        *,
        file: Path | None = None,
        past: Past | None = None,
    ) -> None:
        """The world is kept in `file`, if one is given. A `past` is for a world that is new."""
        self.token = token
        self.port = port
        self.bot_id = int(token.partition(":")[0])
        self.username = BOT_USERNAME
        world = World(self.bot_id, FloodLimits(flood_limits, rate), seed)
        super().__init__(world)
        if past:
            past.bring_into(world)
        if file:
            Store(world, file)
        self._api = Api(world, token, latency)
        self._server: Server | None = None
        self.beacon = beacon.Beacon(seed)

        # Live records, so that reading one costs nothing. Copy one to loop over it during traffic.
        self.calls: list[Call] = self._api.log.all
        self.answers: dict[str, Json] = world.presses.answers
        self.answer_history: dict[str, list[Json]] = world.presses.history
        self.late_answers: dict[str, Json] = world.presses.late
        self.checkout_answers: dict[str, Json] = world.checkouts.answers
        self.checkout_history: dict[str, list[Json]] = world.checkouts.history
        self.acknowledged: set[int] = world.updates.acknowledged
        self.transactions: list[Json] = world.stars.transactions
        self.fault_counts: Counter[str] = world.faults.counts

    def start(self) -> Self:
        app = web.Application(client_max_size=MAX_UPLOAD_BYTES)
        app.router.add_route("*", "/bot{token}/{method}", self._api.handle)
        for path in ("{kind:photos}/{name:[0-9a-f]+}.jpg", "{kind:documents}/{name:[0-9a-f]+}"):
            app.router.add_get("/file/bot{token}/" + path, self._api.download)
        app.add_routes(Page(self._world, self._api.delivery).routes())
        app.add_routes(self.beacon.routes())
        app.on_cleanup.append(self._api.close)
        self._server = Server(app, self.port)
        self.port = self._server.port
        return self

    def stop(self) -> None:
        server, self._server = self._server, None
        if server:
            server.stop()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        if not self.port:
            raise RuntimeError("The sandbox gets its port when it starts")
        return f"http://{HOST}:{self.port}"

    @property
    def beacon_url(self) -> str:
        return self.url + beacon.PATH

    # People and chats

    def person(
        self,
        id: int,
        first_name: str | None = None,
        username: str | None = None,
        *,
        started: bool = False,
        language_code: str | None = None,
    ) -> Person:
        """Get or create a person. A name or language that is given replaces the old one."""
        chats = self._world.chats
        with self._world.lock:
            chat = chats.people.get(id) or chats.add(id, "private", f"Person {id}", None)
            chat.name = first_name or chat.name
            chat.username = username or chat.username
            chat.language_code = language_code or chat.language_code
            chat.started |= started
        return Person(self._world, chat)

    def furnish(self) -> None:
        """Give a world that has no group or channel those of the chat page."""
        with self._world.lock:
            furnish(self._world.chats)

    def messages(self, chat_id: int | str) -> list[Json]:
        """What the bot has sent there, oldest first, with edits applied."""
        with self._world.lock:
            chat = self._world.chats.get(chat_id)
            return list(chat.from_bot.values()) if chat else []

    @property
    def commands(self) -> list[Json]:
        return self._world.commands

    @property
    def privacy_mode(self) -> bool:
        """While it is on, a bot that is no admin hears only what a group addresses to it."""
        return self._world.privacy_mode

    @privacy_mode.setter
    def privacy_mode(self, on: bool) -> None:
        self._world.privacy_mode = on

    @property
    def paid_broadcasts(self) -> bool:
        """Whether the bot is eligible for `allow_paid_broadcast`."""
        return self._world.paid_broadcasts

    @paid_broadcasts.setter
    def paid_broadcasts(self, eligible: bool) -> None:
        self._world.paid_broadcasts = eligible

    def photo_in(self, message: Json) -> bytes | None:
        """The file that a message shows."""
        with self._world.lock:
            return self._world.photos.content(message["photo"][-1]["file_unique_id"].split("-")[0])

    def document_in(self, message: Json) -> bytes | None:
        with self._world.lock:
            return self._world.documents.content(message["document"]["file_unique_id"])

    def forget_file_ids(self) -> None:
        """Refuse every `file_id` that has been given so far."""
        with self._world.lock:
            self._world.photos.generation += 1

    def calls_to(self, method: str) -> list[Call]:
        return list(self._api.log.by_method.get(method, ()))

    # Updates

    def deliver(self, update: Json) -> None:
        with self._world.lock:
            self._world.updates.add(update)

    def renumber(self, update: Json) -> Json:
        """Copy an update under a new id, without delivering it."""
        kind = kind_of(update)
        with self._world.lock:
            return self._world.updates.issue(kind, update[kind], deliver=False)

    @property
    def recent_updates(self) -> list[Json]:
        """The newest hundred, delivered or not. An action that makes two returns only one."""
        with self._world.lock:
            return copy.deepcopy(list(self._world.updates.recent))

    @property
    def pending_updates(self) -> int:
        return len(self._world.updates.pending)

    def wait_delivered(self, timeout: float = 10) -> bool:
        """Return True once every update is acknowledged or expired, or raise TimeoutError."""
        with self._world.lock:
            if self._world.lock.wait_for(lambda: not self.pending_updates, timeout):
                return True
            info = self._api.delivery.get_webhook_info({})
        raise TimeoutError(f"Updates are still pending after {timeout} s: {info}")

    @property
    def webhook_url(self) -> str:
        webhook = self._api.delivery.webhook
        return webhook.url if webhook else ""

    @property
    def retry_scale(self) -> float:
        """The factor on every wait between two deliveries of an update."""
        return self._world.retry_scale

    @retry_scale.setter
    def retry_scale(self, factor: float) -> None:
        self._world.retry_scale = factor

    @property
    def query_lifetime(self) -> float:
        """For how many seconds a new press waits in the queue to be delivered."""
        return self._world.updates.query_lifetime

    @query_lifetime.setter
    def query_lifetime(self, seconds: float) -> None:
        self._world.updates.query_lifetime = seconds

    @property
    def press_deadline(self) -> float:
        """For how many seconds a new press can be answered."""
        return self._world.press_deadline

    @press_deadline.setter
    def press_deadline(self, seconds: float) -> None:
        self._world.press_deadline = seconds

    # Payments

    @property
    def balance(self) -> int:
        return self._world.stars.balance

    def refund(self, charge_id: str, deliver: bool = True) -> Json:
        """Refund a charge on Telegram's side, and return the update that says so."""
        with self._world.lock:
            try:
                return self._world.refund(self._world.stars.charges[charge_id], deliver)
            except (KeyError, Refusal):
                raise ValueError(f"Charge {charge_id} is unknown or already refunded") from None

    # Faults

    def fail(self, method: str, fault: Fault, times: int = 1, after: int = 0) -> None:
        """Let `after` calls of the method pass, then fail the next `times`."""
        with self._world.lock:
            if times > 0:
                script = self._world.faults.scripted[self._method(method)]
                script.append(Scripted(fault, times, after))

    def fail_randomly(self, method: str, fault: Fault, share: float) -> None:
        with self._world.lock:
            self._world.faults.shares[self._method(method)].append((fault, share))

    def refuse_entities(self, *types: str, words: str = UNHEARD_OF) -> None:
        """Answer 400 to every call with an entity of these types, or of any if none is named."""
        with self._world.lock:
            self._world.faults.standing.append(RefusedEntities(types, Error(400, words)))

    def refuse_buttons(self, *kinds: str, words: str = UNHEARD_OF) -> None:
        """Answer 400 to every keyboard that has one of these fields, or any optional one."""
        refused = RefusedButtons(kinds or OPTIONAL_IN_KEYBOARDS, Error(400, words))
        with self._world.lock:
            self._world.faults.standing.append(refused)

    def flood_wait(self, seconds: float, *methods: str, chat_id: int | str | None = None) -> None:
        """Answer 429 for that long: to these methods, to calls about this chat, or to all."""
        chats, names = self._world.chats, tuple(map(self._method, methods))
        with self._world.lock:
            id = None if chat_id is None else chats.known(chat_id).id
            self._world.faults.standing.append(FloodWait(time.time() + seconds, names, id, chats))

    def delivery_faults(
        self,
        duplicate: float = 0.0,
        overlap: float = 0.0,
        reorder: float = 0.0,
        lose_response: float = 0.0,
    ) -> None:
        """Set the share of webhook updates that meet each fault."""
        with self._world.lock:
            self._world.faults.delivery_shares = {
                "duplicate": duplicate,
                "overlap": overlap,
                "reorder": reorder,
                "lose_response": lose_response,
            }

    def delay_presses(self, share: float) -> None:
        """Have this share of presses reach the bot when it is too late to answer them."""
        self._world.faults.late_share = share

    def clear_faults(self, *, keep_standing: bool = False) -> None:
        """The standing ones are the refusals of entities and buttons, and flood waits."""
        with self._world.lock:
            self._world.faults.clear(keep_standing=keep_standing)
        self.beacon.fault = None

    def refuse_connections(self) -> None:
        """Close every connection and refuse new ones. Webhook delivery goes on."""
        self._running().refuse()

    def accept_connections(self) -> None:
        self._running().accept()

    def _method(self, name: str) -> str:
        if name.lower() not in self._api.names:
            raise ValueError(f"The sandbox has no method {name}")
        return self._api.names[name.lower()]

    def _running(self) -> Server:
        if self._server is None:
            raise RuntimeError("The sandbox is not running")
        return self._server
