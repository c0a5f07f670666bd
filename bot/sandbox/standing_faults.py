"""Faults that last, and that strike a call for what it contains.

They stand for rules that Telegram may have and has not published.
"""

import math
import time
from dataclasses import dataclass

from bot.sandbox.chats import Chats
from bot.sandbox.faults import Error
from bot.sandbox.wire import Json

# What a keyboard can have besides buttons that call the bot back or take a payment.
OPTIONAL_IN_KEYBOARDS = ("copy_text", "style", "url", "force_reply", "request_contact")


@dataclass(frozen=True)
class RefusedEntities:
    # If none is named, every type is refused.
    types: tuple[str, ...]
    error: Error

    def __call__(self, method: str, params: Json) -> Error | None:
        content = params["media"] if isinstance(params.get("media"), dict) else params
        entities = content.get("entities") or content.get("caption_entities") or ()
        found = any(not self.types or entity.get("type") in self.types for entity in entities)
        return self.error if found else None


@dataclass(frozen=True)
class RefusedButtons:
    kinds: tuple[str, ...]
    error: Error

    def __post_init__(self) -> None:
        if unknown := set(self.kinds) - {*OPTIONAL_IN_KEYBOARDS, "callback_data"}:
            raise ValueError(f"The sandbox has no such kind of button: {', '.join(unknown)}")

    def __call__(self, method: str, params: Json) -> Error | None:
        markup = params.get("reply_markup") or {}
        rows = (*markup.get("inline_keyboard", ()), *markup.get("keyboard", ()))
        parts = [markup, *(button for row in rows for button in row if isinstance(button, dict))]
        return self.error if any(part.get(kind) for part in parts for kind in self.kinds) else None


@dataclass(frozen=True)
class FloodWait:
    """A 429 that names the seconds that are left. It goes by the clock that tests can move."""

    until: float
    # No methods mean all of them, and no chat means any.
    methods: tuple[str, ...]
    chat_id: int | None
    chats: Chats

    def __call__(self, method: str, params: Json) -> Error | None:
        seconds = math.ceil(self.until - time.time())
        if seconds <= 0 or (self.methods and method not in self.methods):
            return None
        if self.chat_id is not None:
            chat = self.chats.get(str(params.get("chat_id", "")))
            if chat is None or chat.id != self.chat_id:
                return None
        return Error(429, retry_after=seconds)
