"""The transaction: seen rows, their effects and their replies commit together or not at all."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from bot import queries
from bot.beside import queue as forwards
from bot.beside.ownership import HANDED_ON
from bot.identity import bot_id
from bot.inbox.dispatch import handle
from bot.inbox.erased import respect_erasure
from bot.models import SeenUpdate
from bot.registration import own_username
from bot.requests import Ignored, Request, interpret
from bot.telegram.updates import Update
from bot.turns import Response
from pools.kit.errors import is_transient
from pools.locks import lock_holders
from pools.models import Holder

logger = logging.getLogger(__name__)

State = SeenUpdate.State
# The call that answers a press or a checkout.
Answer = dict[str, Any] | None


@dataclass(slots=True)
class Incoming:
    update: Update
    request: Request | None = None
    why_ignored: str = ""
    arrived_at: datetime = field(default_factory=timezone.now)

    def read(self) -> None:
        try:
            self.request = interpret(self.update, own_username)
        except Ignored as reason:
            self.why_ignored = str(reason)

    def addressed(self, answer: Answer) -> Answer:
        content = self.update.content
        if answer and content.callback_query:
            return {**answer, "callback_query_id": content.callback_query.id}
        if answer and content.pre_checkout_query:
            return {**answer, "pre_checkout_query_id": content.pre_checkout_query.id}
        return None


@dataclass(slots=True)
class Seen:
    row_id: int
    is_new: bool
    answer: Answer


def record(batch: Sequence[Incoming], lock_seconds: float = 0) -> list[Answer]:
    """Apply the updates that are new, and answer each, a redelivery as it was first answered."""
    username = username_for(batch)
    firsts: dict[int, Incoming] = {}
    for incoming in batch:
        firsts.setdefault(incoming.update.id, incoming)
    with queries.kept_plans(lock_seconds):
        seen = mark_seen(batch, State.HANDLED)
        new = {seen[key].row_id: each for key, each in firsts.items() if seen[key].is_new}
        responses = apply(new, username)
    for row_id, response in responses.items():
        seen[new[row_id].update.id].answer = response.answer
    if responses and logger.isEnabledFor(logging.INFO):
        outcomes = (f"update {new[row].update.id} {r.outcome}" for row, r in responses.items())
        logger.info("; ".join(outcomes))
    return [incoming.addressed(seen[incoming.update.id].answer) for incoming in batch]


def record_failure(incoming: Incoming, traceback: str) -> Answer:
    """Keep an update whose handler raised. Refusing it would block its chat at Telegram."""
    with transaction.atomic():
        seen = mark_seen([incoming], State.FAILED)[incoming.update.id]
        if seen.is_new:
            row = SeenUpdate.objects.filter(pk=seen.row_id)
            row.update(error=traceback.replace("\0", ""))
            if respect_erasure({seen.row_id: incoming}, _note_sender(incoming)):
                # Without its payload it cannot be run again.
                row.update(state=State.IGNORED, outcome="failed, then erased")
    return incoming.addressed(seen.answer)


def _note_sender(incoming: Incoming) -> list[Holder]:
    """Store who it came from, or an operator could not find a newcomer by name."""
    content = incoming.update.content
    part = content.message or content.callback_query or content.pre_checkout_query
    user = (part and part.sender) or (content.my_chat_member and content.my_chat_member.sender)
    if user and not user.is_bot and user.id > 0:
        try:
            with transaction.atomic():
                names = {Holder.key_of(user.id): (user.name, user.username)}
                return list(lock_holders(names).values())
        except Exception as error:
            # This may be the very step that failed, and the update must be kept all the same.
            if is_transient(error):
                raise
    return _lock_known_senders([incoming])


def _lock_known_senders(batch: Iterable[Incoming]) -> list[Holder]:
    """An update that asks for nothing makes nobody a holder."""
    if not (keys := {Holder.key_of(each.update.user_id) for each in batch if each.update.user_id}):
        return []
    with queries.ordinary_plans():
        known = Holder.objects.filter(key__in=keys).order_by("key")
        return list(known.select_for_update(no_key=True))


def mark_seen(batch: Sequence[Incoming], state: str) -> dict[int, Seen]:
    """Insert the seen rows. The unique constraint decides which updates are new."""
    bot = bot_id()
    copies = Counter(incoming.update.id for incoming in batch)
    firsts = {incoming.update.id: incoming.update for incoming in reversed(batch)}
    arrivals = [
        queries.Arrival(key, bot, u.kind, str(state), u.user_id, u.payload, copies[key] - 1)
        for key, u in firsts.items()
    ]
    return {
        update_id: Seen(row_id, redeliveries < copies[update_id], answer)
        for update_id, row_id, redeliveries, answer in queries.count_arrivals(arrivals)
    }


def apply(new: dict[int, Incoming], bot_username: str) -> dict[int, Response]:
    """Handle updates whose seen rows this transaction holds, and note what came of each."""
    requests = {row_id: each.request for row_id, each in new.items() if each.request}
    idle = {row_id: each for row_id, each in new.items() if not each.request}
    respect_erasure(idle, _lock_known_senders(idle.values()))
    responses = {row_id: _unread(each) for row_id, each in idle.items()}
    once_locked = partial(respect_erasure, {row_id: new[row_id] for row_id in requests})
    handled = handle(list(requests.values()), bot_username, once_locked)
    responses.update(zip(requests, handled, strict=True))
    forwards.add(
        (each.update, each.arrived_at) for pk, each in new.items() if responses[pk].hand_on
    )
    queries.save_outcomes(
        [
            (State.IGNORED if each.ignored else State.HANDLED, each.outcome[:200], each.answer, pk)
            for pk, each in responses.items()
        ],
    )
    return responses


def _unread(incoming: Incoming) -> Response:
    """What asks nothing of Dibs is the other bot's, but for a checkout that Dibs has given up."""
    if settings.DIBS_FORWARD_URL and not incoming.update.content.pre_checkout_query:
        return Response(HANDED_ON, ignored=True, hand_on=True)
    return Response(incoming.why_ignored, ignored=True)


def username_for(batch: Sequence[Incoming]) -> str:
    """Only someone outside their private chat can need a link to the bot."""
    needed = any(i.request and i.request.chat and not i.request.is_private for i in batch)
    return own_username() if needed else ""
