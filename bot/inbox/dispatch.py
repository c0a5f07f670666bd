"""Handling a batch of requests inside the inbox's transaction, each by its route."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot import queries
from bot.claims.order import overtaken
from bot.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.outbox.unknown import prove_arrival
from bot.requests import Request
from bot.routing import route_of
from bot.visits import Response, Route, Visit
from pools.locks import lock_holders, lock_pools
from pools.models import Holder, Pool
from pools.queries import pools_named

Routed = tuple[Route, Visit]


def handle(requests: Sequence[Request], bot_username: str) -> list[Response]:
    if not requests:
        return []
    keys = [Holder.key_of(request.user.id) for request in requests]
    names = {key: (r.user.name, r.user.username) for key, r in zip(keys, requests, strict=True)}
    holders = lock_holders(names)
    contacts = Contacts(holders.values())
    by_slug = pools_by_slug(requests)
    batch: list[Routed] = []
    for request, key in zip(requests, keys, strict=True):
        route = route_of(request)
        pool = route.find_pool(request) if route.find_pool else by_slug.get(request.slug)
        batch.append((route, Visit(request, holders[key], pool, contacts, bot_username)))
    if len(pool_ids := {pk for route, visit in batch if (pk := route.locks(visit))}) > 1:
        # Taken one by one as needed, two batches could take them in opposite orders.
        lock_pools(pool_ids)
    changed: set[int] = set()
    responses = [each for run in _runs(batch) for each in _handle_run(run, contacts, changed)]
    # Last, because messages are locked after pools.
    contacts.cancel_messages_to_blockers()
    prove_arrival([request.sighting for request in requests if request.sighting])
    return responses


def pools_by_slug(requests: Iterable[Request]) -> dict[str, Pool]:
    return {pool.slug: pool for pool in pools_named({r.slug for r in requests if r.slug})}


def _runs(batch: Sequence[Routed]) -> Iterator[list[Routed]]:
    """Stretches in which nobody appears twice, so each request sees the effect of their last."""
    run: dict[int, Routed] = {}
    for route, visit in batch:
        if visit.holder.pk in run:
            yield list(run.values())
            run = {}
        run[visit.holder.pk] = (route, visit)
    yield list(run.values())


def _handle_run(run: list[Routed], contacts: Contacts, changed: set[int]) -> list[Response]:
    """`changed` collects the pools that may no longer be as the batch first read them."""
    for route, visit in run:
        if route.is_sign_of_life and visit.request.is_private:
            _note_contact(visit)
    # Before any claim, because notices go only to people whom the database knows to be reachable.
    contacts.save()
    stale = overtaken([visit for route, visit in run if route.ordered])
    responses = {pk: Response("not newer than their last command", ignored=True) for pk in stale}
    singles: list[Routed] = []
    crowds: dict[tuple[Route, Pool], list[Visit]] = defaultdict(list)
    for route, visit in run:
        if visit.holder.pk in stale:
            continue
        if route.handle_crowd and visit.pool:
            crowds[route, visit.pool].append(visit)
        else:
            singles.append((route, visit))

    if singles:
        with queries.ordinary_plans():
            responses |= {visit.holder.pk: route.handle(visit) for route, visit in singles}
        changed.update(visit.pool.pk for _, visit in singles if visit.pool)
        contacts.save()
    for (route, pool), crowd in crowds.items():
        assert route.handle_crowd
        if pool.pk in changed:
            pool.refresh_from_db()
        changed.add(pool.pk)
        holder_ids = [visit.holder.pk for visit in crowd]
        responses.update(zip(holder_ids, route.handle_crowd(pool, crowd), strict=True))
    enqueue_replies([reply for response in responses.values() for reply in response.replies])
    return [responses[visit.holder.pk] for _, visit in run]


def _note_contact(visit: Visit) -> None:
    request = visit.request
    if request.is_press:
        visit.contacts.pressed(visit.holder, request.user.id)
    else:
        visit.contacts.heard_from(visit.holder, request.user.id, request.date)
