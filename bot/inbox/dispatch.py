"""Handling a batch of requests inside the inbox's transaction, each by its route."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.conf import settings
from django.utils import timezone

from bot import queries
from bot.beside import ownership
from bot.chat import menu
from bot.claims.links import pools_by_slug
from bot.claims.notices import catch_up
from bot.claims.order import overtaken
from bot.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.outbox.unknown import prove_arrival
from bot.requests import Request
from bot.routing import route_of
from bot.turns import Response, Route, Turn
from pools.locks import lock_holders, lock_pools
from pools.models import Holder, Pool

Routed = tuple[Route, Turn]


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
    by_slug = pools_by_slug(requests)
    batch: list[Routed] = []
    for request, key in zip(requests, keys, strict=True):
        route = route_of(request)
        pool = route.find_pool(request) if route.find_pool else by_slug.get(request.slug)
        batch.append((route, Turn(request, holders[key], pool, contacts, bot_username)))
    if len(pool_ids := {pk for route, turn in batch if (pk := route.locks(turn))}) > 1:
        # Taken one by one as needed, two batches could take them in opposite orders.
        lock_pools(pool_ids)
    changed: set[int] = set()
    responses = [each for run in _runs(batch) for each in _handle_run(run, contacts, changed)]
    # Someone whom this batch has created has missed nothing, which spares a crowd the query.
    known = {holder.pk for holder in holders.values() if holder.created_at < began}
    if returned := [contact for contact in contacts.newly_reachable() if contact.pk in known]:
        catch_up(returned)
        choosers = {holder.pk for holder in holders.values() if holder.language}
        menu.update_chats(contact.chat_id for contact in returned if contact.pk in choosers)
    # Last, because messages are locked after pools.
    contacts.cancel_messages_to_blockers()
    prove_arrival([request.sighting for request in requests if request.sighting])
    return responses


def _runs(batch: Sequence[Routed]) -> Iterator[list[Routed]]:
    """Stretches in which nobody appears twice, so each request sees the effect of their last."""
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
    # Before any claim, because notices go only to people whom the database knows to be reachable.
    contacts.save()
    if settings.DIBS_FORWARD_URL:
        run = [(ownership.route_beside(route, turn), turn) for route, turn in run]
    stale = overtaken([turn for route, turn in run if route.ordered])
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
        # Read again, a pool that was not worth locking might have to be locked out of order.
        if route.locks(crowd[0]):
            changed.add(pool.pk)
        holder_ids = [turn.holder.pk for turn in crowd]
        responses.update(zip(holder_ids, route.handle_crowd(pool, crowd), strict=True))
    if settings.DIBS_FORWARD_URL:
        responses = {t.holder.pk: ownership.settle(r, responses[t.holder.pk]) for r, t in run}
    enqueue_replies([reply for response in responses.values() for reply in response.replies])
    return [responses[turn.holder.pk] for _, turn in run]


def _note_contact(turn: Turn) -> None:
    request = turn.request
    if request.is_press:
        turn.contacts.pressed(turn.holder, request.user.id)
    else:
        turn.contacts.heard_from(turn.holder, request.user.id, request.date)
