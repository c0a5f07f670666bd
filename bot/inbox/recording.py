"""The transaction: seen rows, their effects and their replies commit together or not at all."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from bot import queries
from bot.identity import bot_id
from bot.inbox.dispatch import handle
from bot.models import SeenUpdate
from bot.registration import own_username
from bot.requests import Ignored, Request, interpret
from bot.telegram.updates import Update
from bot.visits import Response

logger = logging.getLogger(__name__)

State = SeenUpdate.State
# The call that answers a press or a checkout.
Answer = dict[str, Any] | None


@dataclass(slots=True)
class Incoming:
    update: Update
    request: Request | None = None
    why_ignored: str = ""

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


def record(batch: Sequence[Incoming]) -> list[Answer]:
    """Apply the updates that are new, and answer each, a redelivery as it was first answered."""
    username = username_for(batch)
    firsts: dict[int, Incoming] = {}
    for incoming in batch:
        firsts.setdefault(incoming.update.id, incoming)
    with queries.kept_plans():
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
            SeenUpdate.objects.filter(pk=seen.row_id).update(error=traceback.replace("\0", ""))
    return incoming.addressed(seen.answer)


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
    responses = {
        row_id: Response(each.why_ignored, ignored=True)
        for row_id, each in new.items()
        if not each.request
    }
    responses.update(zip(requests, handle(list(requests.values()), bot_username), strict=True))
    queries.save_outcomes(
        [
            (State.IGNORED if each.ignored else State.HANDLED, each.outcome[:200], each.answer, pk)
            for pk, each in responses.items()
        ],
    )
    return responses


def username_for(batch: Sequence[Incoming]) -> str:
    """Only someone outside their private chat can need a link to the bot."""
    needed = any(i.request and i.request.chat and not i.request.is_private for i in batch)
    return own_username() if needed else ""
