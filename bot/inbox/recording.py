"""The transaction of a batch of updates. Their seen rows, effects and replies commit together.

`record` inserts the `SeenUpdate` rows, and passes only the updates that were new to `handle`. That
calls each one's route from `bot/routing.py`, and queues the replies that the routes return.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone

from bot import queries
from bot.identity import bot_id
from bot.inbox import plugins, shortpath
from bot.inbox.erased import respect_erasure
from bot.models import SeenUpdate
from bot.outbox.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.outbox.unknown import prove_arrival
from bot.quotes import without_quotes
from bot.registration import own_username
from bot.requests import Ignored, Request, interpret
from bot.routing import UNOWNED, route_of
from bot.telegram.updates import Update
from bot.turns import Foreseen, Response, Route, Turn
from pools.locks import lock_holders, lock_pools
from pools.models import Holder, Pool

logger = logging.getLogger(__name__)

State = SeenUpdate.State
# The call that answers a press or a checkout.
Answer = dict[str, Any] | None
Routed = tuple[Route, Turn]


@dataclass(slots=True)
class Incoming:
    update: Update
    request: Request | None = None
    why_ignored: str = ""
    arrived_at: datetime = field(default_factory=timezone.now)
    # If every update of a batch has one, the batch takes the short path.
    foreseen: Foreseen | None = None

    def read(self) -> None:
        try:
            self.request = interpret(self.update, own_username)
        except Ignored as reason:
            self.why_ignored = str(reason)

    @property
    def payload_to_keep(self) -> str:
        """A bot that administers a group gets all that is said there, which Dibs must not keep."""
        message = self.update.content.message
        is_overheard = self.why_ignored and message and not message.chat.is_private
        return "" if is_overheard else self.update.payload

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
    """Apply the updates that are new. A redelivery gets the answer that it got the first time."""
    username = username_for(batch)
    firsts: dict[int, Incoming] = {}
    for incoming in batch:
        firsts.setdefault(incoming.update.id, incoming)
    with queries.kept_plans(lock_seconds):
        seen = mark_seen(batch, State.HANDLED)
        new = {seen[key].row_id: each for key, each in firsts.items() if seen[key].is_new}
        refused = {pk: (e.request, e.foreseen) for pk, e in new.items() if e.request and e.foreseen}
        responses = shortpath.settle(refused) if all(e.foreseen for e in batch) else {}
        if rest := {pk: each for pk, each in new.items() if pk not in responses}:
            responses |= apply(rest, username)
        # This comes last, because messages must be locked after pools.
        prove_arrival(
            [e.request.sighting for e in new.values() if e.request and e.request.sighting]
        )
    for row_id, response in responses.items():
        seen[new[row_id].update.id].answer = response.answer
    if responses and logger.isEnabledFor(logging.INFO):
        outcomes = (f"update {new[row].update.id} {r.outcome}" for row, r in responses.items())
        logger.info("; ".join(outcomes))
    return [incoming.addressed(seen[incoming.update.id].answer) for incoming in batch]


def _lock_known_senders(batch: Iterable[Incoming]) -> list[Holder]:
    """Lock only holders who exist, because an update that asks for nothing creates none."""
    if not (keys := {Holder.key_of(each.update.user_id) for each in batch if each.update.user_id}):
        return []
    with queries.ordinary_plans():
        known = Holder.objects.filter(key__in=keys).order_by("key")
        return list(known.select_for_update(no_key=True))


def mark_seen(batch: Sequence[Incoming], state: str) -> dict[int, Seen]:
    """Insert the seen rows. The unique constraint decides which updates are new."""
    bot = bot_id()
    copies = Counter(incoming.update.id for incoming in batch)
    # Only a failed update is kept whole, since it may be run again.
    trimmed = str if state == State.FAILED else without_quotes
    arrivals = []
    for key, each in {incoming.update.id: incoming for incoming in reversed(batch)}.items():
        about = (key, bot, each.update.kind, str(state), each.update.user_id)
        its = each.foreseen if state == State.HANDLED else None
        result = (its.outcome, its.answer) if its else ("", None)
        payload = trimmed(each.payload_to_keep)
        arrivals.append(queries.Arrival(*about, payload, copies[key] - 1, *result))
    return {
        update_id: Seen(row_id, redeliveries < copies[update_id], answer)
        for update_id, row_id, redeliveries, answer in queries.count_arrivals(arrivals)
    }


def apply(new: dict[int, Incoming], bot_username: str) -> dict[int, Response]:
    """Handle updates whose seen rows this transaction holds, and note what came of each."""
    _ignore_strangers(new.values())
    requests = {row_id: each.request for row_id, each in new.items() if each.request}
    idle = {row_id: each for row_id, each in new.items() if not each.request}
    respect_erasure(idle, _lock_known_senders(idle.values()))
    responses = {row_id: _ignore(each) for row_id, each in idle.items()}
    once_locked = partial(respect_erasure, {row_id: new[row_id] for row_id in requests})
    handled = handle(list(requests.values()), bot_username, once_locked)
    responses.update(zip(requests, handled, strict=True))
    if theirs := [(u.update, u.arrived_at) for pk, u in new.items() if responses[pk].hand_on]:
        plugins.other_bot.forward(theirs)
    queries.save_outcomes(
        [
            (State.IGNORED if each.ignored else State.HANDLED, each.outcome[:200], each.answer, pk)
            for pk, each in responses.items()
        ],
    )
    return responses


def _ignore_strangers(batch: Iterable[Incoming]) -> None:
    for incoming in batch:
        if (request := incoming.request) and (why := route_of(request).from_strangers):
            with queries.ordinary_plans():
                if not Holder.objects.filter(key=Holder.key_of(request.user.id)).exists():
                    incoming.request, incoming.why_ignored = None, why


def _ignore(incoming: Incoming) -> Response:
    """An update that asks nothing of Dibs belongs to the other bot, if there is one."""
    # A checkout gets here only if it was Dibs's own and is too old to approve.
    is_checkout = bool(incoming.update.content.pre_checkout_query)
    response = Response(incoming.why_ignored, ignored=True, unowned=not is_checkout)
    return plugins.other_bot.settle(UNOWNED, response) if settings.DIBS_FORWARD_URL else response


def username_for(batch: Sequence[Incoming]) -> str:
    """Only someone outside their private chat can need a link to the bot."""
    needed = any(i.request and i.request.chat and not i.request.is_private for i in batch)
    return own_username() if needed else ""


def handle(
    requests: Sequence[Request],
    bot_username: str,
    once_locked: Callable[[Iterable[Holder]], object] | None = None,
) -> list[Response]:
    if not requests:
        return []
    keys = [Holder.key_of(request.user.id) for request in requests]
    names = {key: (r.user.name, r.user.username) for key, r in zip(keys, requests, strict=True)}
    languages = {key: r.user.language_code for key, r in zip(keys, requests, strict=True)}
    began = timezone.now()
    holders = lock_holders(names, languages)
    if once_locked:
        once_locked(holders.values())
    contacts = Contacts(holders.values())
    by_slug = plugins.find_pools(requests)
    batch: list[Routed] = []
    for request, key in zip(requests, keys, strict=True):
        route = route_of(request)
        pool = route.find_pool(request) if route.find_pool else by_slug.get(request.slug)
        batch.append((route, Turn(request, holders[key], pool, contacts, bot_username)))
    if len(pool_ids := {pk for route, turn in batch if (pk := route.locks(turn))}) > 1:
        # If pools were locked only as they are needed, two batches could deadlock.
        lock_pools(pool_ids)
    changed: set[int] = set()
    responses = [each for run in _runs(batch) for each in _handle_run(run, contacts, changed)]
    # A holder whom this batch has created cannot have missed anything, so a crowd of newcomers
    # needs no query here.
    known = {holder.pk for holder in holders.values() if holder.created_at < began}
    if returned := [contact for contact in contacts.newly_reachable() if contact.pk in known]:
        for _, welcome in sorted(plugins.when_reachable_again.items()):
            welcome(returned, list(holders.values()))
    # This comes last, because messages must be locked after pools.
    contacts.cancel_messages_to_blockers()
    return responses


def _runs(batch: Sequence[Routed]) -> Iterator[list[Routed]]:
    """Cut the batch wherever a person appears again, so that their last request has had effect."""
    run: dict[int, Routed] = {}
    for route, turn in batch:
        if turn.holder.pk in run:
            yield list(run.values())
            run = {}
        run[turn.holder.pk] = (route, turn)
    yield list(run.values())


def _handle_run(run: list[Routed], contacts: Contacts, changed: set[int]) -> list[Response]:
    """`changed` collects the pools that may no longer be as the batch first read them."""
    for route, turn in run:
        if route.is_sign_of_life and turn.request.is_private:
            _note_contact(turn)
    # Contacts are saved first, because news goes only to people who are stored as reachable.
    contacts.save()
    if settings.DIBS_FORWARD_URL:
        run = [(plugins.other_bot.route(route, turn), turn) for route, turn in run]
    stale = _overtaken([turn for route, turn in run if route.ordered])
    responses = {pk: Response("not newer than their last command", ignored=True) for pk in stale}
    singles: list[Routed] = []
    crowds: dict[tuple[Route, Pool], list[Turn]] = defaultdict(list)
    for route, turn in run:
        if turn.holder.pk in stale:
            continue
        if route.handle_crowd and turn.pool:
            crowds[route, turn.pool].append(turn)
        else:
            singles.append((route, turn))

    if singles:
        with queries.ordinary_plans():
            responses |= {turn.holder.pk: route.handle(turn) for route, turn in singles}
        changed.update(turn.pool.pk for _, turn in singles if turn.pool)
        contacts.save()
    for (route, pool), crowd in crowds.items():
        assert route.handle_crowd
        if pool.pk in changed:
            pool.refresh_from_db()
        # A pool that needed no lock is not read again. The newer row might need one, and it is too
        # late to take that lock in the right order.
        if route.locks(crowd[0]):
            changed.add(pool.pk)
        holder_ids = [turn.holder.pk for turn in crowd]
        responses.update(zip(holder_ids, route.handle_crowd(pool, crowd), strict=True))
    if settings.DIBS_FORWARD_URL:
        settle = plugins.other_bot.settle
        responses = {t.holder.pk: settle(r, responses[t.holder.pk]) for r, t in run}
    enqueue_replies([reply for response in responses.values() for reply in response.replies])
    return [responses[turn.holder.pk] for _, turn in run]


def _note_contact(turn: Turn) -> None:
    request = turn.request
    if request.is_press:
        turn.contacts.pressed(turn.holder, request.user.id)
    else:
        turn.contacts.heard_from(turn.holder, request.user.id, request.date)


def _overtaken(turns: Sequence[Turn]) -> set[int]:
    """Mark each person's command, and return the holders who have already sent a newer one.

    So /claim and /cancel take effect in the order in which they were written, whatever order they
    arrive in. A cancel is marked even if it finds no claim, so that the claim it overtook is
    ignored. Presses carry no time, and cannot be ordered.
    """
    marks = [
        queries.Mark(turn.holder.pk, turn.pool.pk, asked.date, asked.chat.id, asked.message_id)
        for turn in turns
        if turn.pool and (asked := turn.request).chat and not asked.is_press
    ]
    return {mark.holder_id for mark in marks} - queries.keep_newer_marks(marks)
