"""The world in a file, so that it lasts as long as the database of the bot that lives in it."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from msgspec import Struct

from bot.sandbox.chats import SHARING_IDS, Chat
from bot.sandbox.stars import Charge
from bot.sandbox.updates import Pending
from bot.sandbox.wire import Json
from bot.sandbox.world import World


class Unreadable(ValueError):
    """The file holds no world."""


class SavedCharge(Struct):
    id: str
    payer: int
    terms: Json
    refunded: bool = False
    commission_per_mille: int = 0


class Saved(Struct):
    """A field that is added here, or to `Chat`, needs a default: older files lack it."""

    chats: list[Chat]
    last_shared_message_id: int
    room_ids_start: int
    nanostars: int
    charges: list[SavedCharge]
    transactions: list[Json]
    invoices: list[tuple[tuple[int, int], Json]]
    last_update_id: int
    allowed_updates: list[str]
    # Here and in the deadlines, times are Unix times.
    pending: list[Pending]
    # The updates that the page lists: each, how often it was queued, and whether it got through.
    recent: list[tuple[Json, int, bool]]
    deadlines: tuple[dict[str, float], dict[str, float]]
    menus: dict[str, dict[str, list[Json]]]


class Store:
    """Loads the world, and from then on saves each change before any other thread can see it."""

    def __init__(self, world: World, path: Path) -> None:
        self._world, self._path = world, path
        # The monotonic clock starts anew with the machine.
        self._clock_start = time.time() - time.monotonic()
        self._written = b""
        world.photos.folder = path.with_suffix(".photos")
        world.documents.folder = path.with_suffix(".documents")
        if path.exists():
            try:
                self._restore(msgspec.json.decode(path.read_bytes(), type=Saved))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise Unreadable(f"{path} is damaged: {error}") from None
        world.lock.before_release = self._save

    def _save(self) -> None:
        content = msgspec.json.encode(self._snapshot())
        if content == self._written:
            return
        draft = self._path.with_suffix(".draft")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        self._written = content

    def _snapshot(self) -> Saved:
        world, shift = self._world, self._clock_start
        chats, stars, updates = world.chats, world.stars, world.updates
        return Saved(
            chats=[*chats.people.values(), *chats.rooms.values()],
            last_shared_message_id=chats.shared_ids.last,
            room_ids_start=chats.room_ids_start,
            nanostars=stars.nanostars,
            charges=[
                SavedCharge(c.id, c.payer.id, c.terms, c.refunded, c.commission_per_mille)
                for c in stars.charges.values()
            ],
            transactions=stars.transactions,
            invoices=list(stars.invoices.items()),
            last_update_id=updates.last_id,
            allowed_updates=updates.allowed,
            pending=[replace(each, expires_at=each.expires_at + shift) for each in updates.pending],
            recent=[
                (update, updates.times_queued[id], id in updates.acknowledged)
                for update in updates.recent
                for id in [update["update_id"]]
            ],
            deadlines=(world.presses.still_open(shift), world.checkouts.still_open(shift)),
            menus=world.menus,
        )

    def _restore(self, saved: Saved) -> None:
        world, shift = self._world, -self._clock_start
        chats, stars, updates = world.chats, world.stars, world.updates
        chats.shared_ids.last = saved.last_shared_message_id
        chats.room_ids_start = saved.room_ids_start
        for chat in saved.chats:
            if chat.type in SHARING_IDS:
                chat.message_ids = chats.shared_ids
            (chats.people if chat.private else chats.rooms)[chat.id] = chat
        stars.nanostars, stars.transactions = saved.nanostars, saved.transactions
        stars.invoices = dict(saved.invoices)
        stars.charges = {
            c.id: Charge(c.id, chats.people[c.payer], c.terms, c.refunded, c.commission_per_mille)
            for c in saved.charges
        }
        updates.last_id, updates.allowed = saved.last_update_id, saved.allowed_updates
        updates.highest_queued = saved.last_update_id
        for entry in saved.pending:
            updates.pending[replace(entry, expires_at=entry.expires_at + shift)] = None
        for update, times, acknowledged in saved.recent:
            updates.recent.append(update)
            updates.times_queued[update["update_id"]] = times
            if acknowledged:
                updates.acknowledged.add(update["update_id"])
        for queries, ends in zip((world.presses, world.checkouts), saved.deadlines, strict=True):
            queries.deadlines = {id: end + shift for id, end in ends.items()}
        world.menus = saved.menus


@dataclass
class Past:
    """What a bot's database remembers of a world that was not kept."""

    # Names by id.
    people: dict[int, str] = field(default_factory=dict)
    # Each charge's id, payer and amount, and whether it was refunded. Oldest first.
    charges: Iterable[tuple[str, int, int, bool]] = ()
    last_message_id: int = 0

    def bring_into(self, world: World) -> None:
        """Its messages stay lost, and no new person or message gets one of its ids."""
        chats = world.chats
        chats.shared_ids.last = chats.room_ids_start = self.last_message_id
        for id, name in self.people.items():
            person = chats.add(id, "private", name or f"Person {id}", None)
            person.started = person.from_the_past = True
        for charge_id, payer, amount, refunded in self.charges:
            terms = {"currency": "XTR", "total_amount": amount, "invoice_payload": ""}
            charge = Charge(charge_id, chats.people[payer], terms)
            world.stars.credit(charge)
            if refunded:
                world.stars.refund(charge)
