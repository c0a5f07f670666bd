"""Asking Telegram who is in a pool's required chats, side by side and outside any transaction."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from bot.channels.causes import means_no_such_chat
from bot.channels.lookup import Chat, chat_parameter, is_admin
from bot.gates.findings import Findings
from bot.gates.models import Gate
from bot.identity import bot_id
from bot.requests import Request
from bot.telegram import client
from bot.telegram.outcomes import Outcome
from pools.gates.rules import BOOST_OF, checks_on_entry
from pools.models import Pool

# The person is watching a spinner, and the update is holding one of Telegram's 100 connections.
TIMEOUT = 3.0
# Once a chat's checks take longer than this, only a few may wait at once. The rest are kept for
# later, so that they do not use up the connections that other pools need.
SLOW_SECONDS = 1.5
MAX_WAITING_WHEN_SLOW = 8
# Checks within this time share one call for the chat's name, or for the bot's own standing.
NAME_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Membership:
    """What Telegram says of one person. Each chat is an id or a @username, in the pool's order."""

    missing: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    # For how many seconds Telegram wants no more questions about one of the chats.
    retry_after: float = 0.0
    # Telegram answered a question with an error, and asking again at once will not help.
    refused: bool = False
    # Those of the unchecked chats that can be checked for others, but not for this person.
    unseen: tuple[str, ...] = ()

    @property
    def member(self) -> bool | None:
        """One no is enough to refuse, and it takes every yes to admit. None: could not check."""
        if self.missing:
            return False
        return None if self.unchecked else True

    @property
    def is_unseen(self) -> bool:
        """Whether the check failed because of this one person, and because of no chat."""
        return self.member is None and self.unseen == self.unchecked

    @property
    def is_final(self) -> bool:
        return self.member is not None or self.refused

    def note_in(self, request: Request) -> None:
        request.member, request.missing = self.member, self.missing
        request.unchecked = self.unchecked
        request.check_refused, request.unseen = self.refused, self.unseen if self.is_unseen else ()


def check_members(
    pool: Pool, user_ids: Iterable[int], timeout: float | None = None, *, on_entry: bool = False
) -> dict[int, Membership]:
    """Blocks for about one timeout. Every call is made at once, so give it a few dozen people."""
    if unknown := Gate.unknown_names(pool):
        return dict.fromkeys(user_ids, Membership(unchecked=unknown, refused=True))
    checker = Checker(timeout, in_background=True)
    chats = checks_on_entry(pool) if on_entry else pool.required_chats
    checks = {user_id: checker.check(chats, user_id) for user_id in user_ids}
    found = {user_id: check.result() for user_id, check in checks.items()}
    checker.findings.write_down()
    return found


class Checker:
    def __init__(self, timeout: float | None = None, *, in_background: bool = False) -> None:
        self._timeout = timeout
        self._in_background = in_background
        self.findings = Findings()
        self._lock = threading.Lock()
        # For each chat, when each check in flight began, oldest first.
        self._waiting: dict[str, dict[object, float]] = defaultdict(dict)
        self._slow: set[str] = set()
        self._flooded_until: dict[str, float] = defaultdict(float)
        # By method and chat, the latest call that several checks share, and when it began.
        self._shared: dict[tuple[str, str], tuple[float, Future[Outcome]]] = {}

    def check(self, chats: Sequence[str], user_id: int) -> Future[Membership]:
        """It waits for every chat even after a no, since a refusal names all that are missing."""
        whole = Future[Membership]()
        parts: dict[int, Membership] = {}

        def collect(place: int, part: Membership) -> None:
            with self._lock:
                parts[place] = part
                is_last = len(parts) == len(chats)
            if is_last:
                whole.set_result(_together([parts[each] for each in sorted(parts)]))

        for place, chat in enumerate(chats):
            self._check_in(chat, user_id, partial(collect, place))
        if not chats:
            whole.set_result(Membership())
        return whole

    def _check_in(self, check: str, user_id: int, then: Callable[[Membership], None]) -> None:
        chat, ticket, now = check.removeprefix(BOOST_OF), object(), time.monotonic()
        with self._lock:
            waiting = self._waiting[chat]
            slow = chat in self._slow or now - next(iter(waiting.values()), now) > SLOW_SECONDS
            flooded_for = max(self._flooded_until[chat] - now, 0.0)
            crowded = flooded_for or (slow and len(waiting) >= MAX_WAITING_WHEN_SLOW)
            if not crowded:
                waiting[ticket] = now
        if crowded:
            then(Membership(unchecked=(check,), retry_after=flooded_for))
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
                self._check_in(check.replace(chat, str(outcome.migrate_to)), user_id, then)
                return
            if self._may_be_about_the_person(outcome):
                self._blame_person_or_chat(check, user_id, outcome, then)
                return
            self.findings.note_check(chat, user_id, outcome)
            found = _membership(check, outcome)
            # A refusal needs the chat's present name, and a username must be replaced by its id.
            if found.missing or (found.member and chat.startswith("@")):
                self._ask_once("getChat", chat, NAME_SECONDS).add_done_callback(
                    lambda _: then(found)
                )
            else:
                then(found)

        params = {"chat_id": chat_parameter(chat), "user_id": user_id}
        method = "getChatMember" if check == chat else "getUserChatBoosts"
        client.submit(method, params, timeout=self._timeout or TIMEOUT).add_done_callback(answered)

    def _may_be_about_the_person(self, outcome: Outcome) -> bool:
        """Somebody who is watching a spinner cannot wait for a second call after a timeout."""
        if outcome.ok or outcome.retry_after or means_no_such_chat(outcome.error):
            return False
        return outcome.is_answer or self._in_background

    def _blame_person_or_chat(
        self, check: str, user_id: int, failure: Outcome, then: Callable[[Membership], None]
    ) -> None:
        """The trouble is this one person's if Telegram confirms that the bot is an admin there.

        The error's words cannot tell: a bot that is no admin also gets "user not found".
        """
        chat = check.removeprefix(BOOST_OF)

        def answered(call: Future[Outcome]) -> None:
            own = call.result()
            if own.ok and is_admin(own.result):
                self.findings.note_check(chat, user_id, own)
                then(replace(_membership(check, failure), unseen=(check,)))
            else:
                self.findings.note_check(chat, user_id, failure)
                then(_membership(check, failure))

        self._ask_once("getChatMember", chat, TIMEOUT, user_id=bot_id()).add_done_callback(answered)

    def _ask_once(self, method: str, chat: str, timeout: float, **params: int) -> Future[Outcome]:
        """Make a call about the chat, or share the same one that was made a moment ago."""
        now = time.monotonic()
        with self._lock:
            if (latest := self._shared.get((method, chat))) and now - latest[0] < NAME_SECONDS:
                return latest[1]
            shared = Future[Outcome]()
            self._shared[method, chat] = (now, shared)

        def answered(call: Future[Outcome]) -> None:
            # The name must be among the findings before anybody's refusal is worded.
            try:
                if method == "getChat" and call.result().ok:
                    self.findings.note_chat(chat, Chat.from_result(call.result().result))
            finally:
                shared.set_result(call.result())

        asked = {"chat_id": chat_parameter(chat), **params}
        client.submit(method, asked, timeout=timeout).add_done_callback(answered)
        return shared


def _membership(chat: str, outcome: Outcome) -> Membership:
    """An error never counts as a no, because Telegram gives some errors for true members."""
    match outcome.result:
        case {"status": "creator" | "administrator" | "member"}:
            return Membership()
        case {"status": "restricted", "is_member": True} | {"boosts": [_, *_]}:
            return Membership()
        case {"status": "left" | "kicked"} | {"status": "restricted", "is_member": False}:
            return Membership(missing=(chat,))
        case {"boosts": []}:
            return Membership(missing=(chat,))
    return Membership(
        unchecked=(chat,), retry_after=outcome.retry_after or 0.0, refused=outcome.is_answer
    )


def _together(parts: Sequence[Membership]) -> Membership:
    return Membership(
        tuple(chat for part in parts for chat in part.missing),
        tuple(chat for part in parts for chat in part.unchecked),
        max(part.retry_after for part in parts),
        any(part.refused for part in parts),
        tuple(chat for part in parts for chat in part.unseen),
    )
