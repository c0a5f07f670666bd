"""Asking Telegram whether a claimant is in a pool's required chat, outside any transaction."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from django.utils import timezone

from bot.identity import bot_id
from bot.inbox.dispatch import pools_by_slug
from bot.inbox.recording import Incoming
from bot.models import SeenUpdate
from bot.registration import chat_parameter
from bot.requests import Request
from bot.telegram import client
from bot.telegram.outcomes import Outcome
from pools.claiming import Claimant, refusal_of_newcomer, stakes_in
from pools.errors import Refusal
from pools.models import Holder

# The person is watching a spinner, and the update is holding one of Telegram's 100 connections.
TIMEOUT = 3.0
# Once a chat's checks take longer than this, only a few may wait at once. The rest are asked to
# try again, so that they do not use up the connections that other pools need.
SLOW_SECONDS = 1.5
MAX_WAITING_WHEN_SLOW = 8


def chats_to_ask(batch: Sequence[Incoming]) -> list[str]:
    """For each update the chat to ask about, or "" if no answer could change its result."""
    claims = [(i, i.request) for i in batch if i.request and i.request.is_claim]
    gated = [pool for pool in pools_by_slug(r for _, r in claims).values() if pool.required_chat]
    if not gated:
        return [""] * len(batch)
    chats: dict[int, str] = {}
    now = timezone.now()
    for pool in gated:
        if refusal_of_newcomer(pool, Claimant(Holder()), False, now) != Refusal.UNCHECKED:
            continue
        crowd = [(i.update.id, Holder.key_of(r.user.id)) for i, r in claims if r.slug == pool.slug]
        holders = list(Holder.objects.filter(key__in=[key for _, key in crowd]))
        stakes = stakes_in(pool, [holder.pk for holder in holders])
        settled = {holder.key for holder in holders if holder.banned or holder.pk in stakes}
        chats |= {update_id: pool.required_chat for update_id, key in crowd if key not in settled}
    redelivered = SeenUpdate.objects.filter(bot_id=bot_id(), update_id__in=chats)
    for update_id in redelivered.exclude(state=SeenUpdate.State.FAILED).values_list(
        "update_id", flat=True
    ):
        del chats[update_id]
    return [chats.get(incoming.update.id, "") for incoming in batch]


class Gatekeeper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # For each chat, when each check in flight began, oldest first.
        self._waiting: dict[str, dict[object, float]] = defaultdict(dict)
        self._slow: set[str] = set()
        self._flooded_until: dict[str, float] = defaultdict(float)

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
            with self._lock:
                took = time.monotonic() - waiting.pop(ticket)
                (self._slow.add if took > SLOW_SECONDS else self._slow.discard)(chat)
                if wait := call.result().retry_after:
                    self._flooded_until[chat] = time.monotonic() + wait
            request.member = _is_member(call.result())
            then()

        params = {"chat_id": chat_parameter(chat), "user_id": request.user.id}
        client.submit("getChatMember", params, timeout=TIMEOUT).add_done_callback(answered)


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
