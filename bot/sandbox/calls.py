"""The record of what the bot asked for."""

from collections import defaultdict
from dataclasses import dataclass

from bot.sandbox.wire import Json


@dataclass(slots=True)
class Call:
    method: str
    params: Json
    # Zero while there is no answer, and for good if the connection was cut.
    status: int
    # By time.monotonic(), on arrival.
    at: float
    # Whether the call took effect, whatever the bot was told.
    accepted: bool
    in_webhook_response: bool = False
    # Why Telegram's rules refused the call. A fault that was asked for leaves this empty.
    refusal: str = ""


class CallLog:
    def __init__(self) -> None:
        self.all: list[Call] = []
        self.by_method: defaultdict[str, list[Call]] = defaultdict(list)

    def add(self, call: Call) -> None:
        self.all.append(call)
        self.by_method[call.method].append(call)
