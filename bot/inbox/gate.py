"""Asking Telegram whether a claimant is in a pool's required chat, outside any transaction."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from bot.channels.lookup import Chat, chat_parameter
from bot.identity import bot_id
from bot.inbox.findings import Findings
from bot.inbox.recording import Incoming
from bot.models import SeenUpdate
from bot.requests import Request
from bot.routing import route_of
from bot.telegram import client
from bot.telegram.outcomes import Outcome
from bot.turns import ChatsToAsk

# The person is watching a spinner, and the update is holding one of Telegram's 100 connections.
TIMEOUT = 3.0
# Once a chat's checks take longer than this, only a few may wait at once. The rest are asked to
# try again, so that they do not use up the connections that other pools need.
SLOW_SECONDS = 1.5
MAX_WAITING_WHEN_SLOW = 8
# The refusals of this long share one call for the chat's name, and wait no longer for it.
NAME_SECONDS = 1.0


def chats_to_ask(batch: Sequence[Incoming]) -> list[str]:
    """For each update the chat to ask about, or "" if no answer could change its result."""
    gated: dict[ChatsToAsk, dict[int, Request]] = defaultdict(dict)
    for incoming in batch:
        if (request := incoming.request) and (gate := route_of(request).gate):
            gated[gate].setdefault(incoming.update.id, request)
    chats = {
        update_id: chat
        for gate, requests in gated.items()
        for update_id, chat in zip(requests, gate(list(requests.values())), strict=True)
        if chat
    }
    if not chats:
        return [""] * len(batch)
    redelivered = SeenUpdate.objects.filter(bot_id=bot_id(), update_id__in=chats)
    for update_id in redelivered.exclude(state=SeenUpdate.State.FAILED).values_list(
        "update_id", flat=True
    ):
        del chats[update_id]
    return [chats.get(incoming.update.id, "") for incoming in batch]


class Gatekeeper:
    def __init__(self) -> None:
        self.findings = Findings()
        self._lock = threading.Lock()
        # For each chat, when each check in flight began, oldest first.
        self._waiting: dict[str, dict[object, float]] = defaultdict(dict)
        self._slow: set[str] = set()
        self._flooded_until: dict[str, float] = defaultdict(float)
        # For each chat, the latest call for its name, and when that began.
        self._looks: dict[str, tuple[float, Future[None]]] = {}

    def ask(self, chat: str, request: Request, then: Callable[[], object]) -> None:
        """Set `request.member` if Telegram says, then call `then`, perhaps on another thread."""
        ticket, now = object(), time.monotonic()
        with self._lock:
            waiting = self._waiting[chat]
            slow = chat in self._slow or now - next(iter(waiting.values()), now) > SLOW_SECONDS
            crowded = slow and len(waiting) >= MAX_WAITING_WHEN_SLOW
            crowded |= now < self._flooded_until[chat]
            if not crowded:
                waiting[ticket] = now
        if crowded:
            then()
            return

        def answered(call: Future[Outcome]) -> None:
            outcome = call.result()
            with self._lock:
                took = time.monotonic() - waiting.pop(ticket)
                (self._slow.add if took > SLOW_SECONDS else self._slow.discard)(chat)
                if outcome.retry_after:
                    self._flooded_until[chat] = time.monotonic() + outcome.retry_after
            if outcome.migrate_to and str(outcome.migrate_to) != chat:
                self.findings.note_migration(chat, outcome.migrate_to)
                self.ask(str(outcome.migrate_to), request, then)
                return
            self.findings.note_check(chat, request.user.id, outcome)
            request.member = _is_member(outcome)
            # A refusal links to the chat by name, and one known only by name is yet to be pinned.
            if request.member is False or (request.member and chat.startswith("@")):
                self._look_at(chat).add_done_callback(lambda _: then())
            else:
                then()

        params = {"chat_id": chat_parameter(chat), "user_id": request.user.id}
        client.submit("getChatMember", params, timeout=TIMEOUT).add_done_callback(answered)

    def _look_at(self, chat: str) -> Future[None]:
        """Done once the chat's present name is among the findings, or could not be had."""
        now = time.monotonic()
        with self._lock:
            if (latest := self._looks.get(chat)) and now - latest[0] < NAME_SECONDS:
                return latest[1]
            look = Future[None]()
            self._looks[chat] = (now, look)

        def answered(call: Future[Outcome]) -> None:
            try:
                if call.result().ok:
                    self.findings.note_chat(chat, Chat.from_result(call.result().result))
            finally:
                look.set_result(None)

        params = {"chat_id": chat_parameter(chat)}
        client.submit("getChat", params, timeout=NAME_SECONDS).add_done_callback(answered)
        return look


def _is_member(outcome: Outcome) -> bool | None:
    """An error is never a no: Telegram gives some of them for true members."""
    match outcome.result:
        case {"status": "creator" | "administrator" | "member"}:
            return True
        case {"status": "restricted", "is_member": bool(is_member)}:
            return is_member
        case {"status": "left" | "kicked"}:
            return False
    return None
