"""A loopback stand-in for the Telegram Bot API. It imports nothing from the rest of Dibs."""

from bot.sandbox.apps import Seen, commands_in, links_in, preview_of
from bot.sandbox.calls import Call
from bot.sandbox.faults import Cut, Error, Stall
from bot.sandbox.person import Person
from bot.sandbox.sandbox import Sandbox
from bot.sandbox.store import Past

__all__ = [
    "Call",
    "Cut",
    "Error",
    "Past",
    "Person",
    "Sandbox",
    "Seen",
    "Stall",
    "commands_in",
    "links_in",
    "preview_of",
]
