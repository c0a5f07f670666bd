"""Everything that the stand-in for Telegram knows, under one lock."""

import threading
from collections.abc import Callable
from types import TracebackType

from bot.sandbox.chats import Chats
from bot.sandbox.faults import Faults
from bot.sandbox.files import Documents
from bot.sandbox.flood import FloodLimits
from bot.sandbox.photos import Photos
from bot.sandbox.queries import PRESS_DEADLINE, Queries
from bot.sandbox.stars import Charge, Stars
from bot.sandbox.updates import Updates
from bot.sandbox.wire import Json

BOT_USERNAME = "DibsSandboxBot"


class Lock(threading.Condition):
    """Every change is made under it, so its release is the one place at which to save."""

    def __init__(self) -> None:
        super().__init__()
        self.before_release: Callable[[], None] = lambda: None

    def __exit__(
        self,
        type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            self.before_release()
        finally:
            self.release()


class World:
    """Hold `lock` to touch any part of it, and never across an `await`."""

    def __init__(self, bot_id: int, flood: FloodLimits, seed: int) -> None:
        self.lock = Lock()
        self.bot: Json = {
            "id": bot_id,
            "is_bot": True,
            "first_name": "Dibs",
            "username": BOT_USERNAME,
        }
        self.chats = Chats()
        self.updates = Updates(self.lock)
        self.presses = Queries(self.lock)
        self.checkouts = Queries(self.lock)
        self.stars = Stars()
        self.photos = Photos(bot_id)
        self.documents = Documents()
        self.faults = Faults(seed)
        self.flood = flood
        # By scope, then by language. Here and below, the language "" is the fallback.
        self.menus: dict[str, dict[str, list[Json]]] = {}
        self.descriptions: dict[str, str] = {}
        self.short_descriptions: dict[str, str] = {}
        self.privacy_mode = True
        self.paid_broadcasts = True
        self.press_deadline = PRESS_DEADLINE
        self.retry_scale = 1.0

    @property
    def commands(self) -> list[Json]:
        return self.menus.get("default", {}).get("", [])

    def menu_for(self, language_code: str | None, chat_id: int = 0) -> list[Json]:
        """The commands that an app in that language lists in a private chat."""
        languages = ((language_code or "").partition("-")[0], "")
        order = (f"chat:{chat_id}", "all_private_chats", "default")
        scopes = (self.menus.get(scope, {}) for scope in order)
        return next((menus[each] for menus in scopes for each in languages if menus.get(each)), [])

    def refund(self, charge: Charge, deliver: bool) -> Json:
        self.stars.refund(charge)
        # The notice is an outgoing message: its sender is the bot, not the payer.
        notice = charge.payer.post({"from": self.bot, "refunded_payment": charge.as_payment()})
        return self.updates.issue("message", notice, deliver)
