"""Handling a batch of requests inside the inbox's transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.utils import timezone

from bot import chat
from bot.claims import routes as claims
from bot.claims.order import overtaken
from bot.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.outbox.unknown import prove_arrival
from bot.payments import routes as payments
from bot.payments.invoices import order_of
from bot.requests import Request
from bot.visits import Response, Turn
from pools.kit.sql import select
from pools.locks import lock_holders, lock_pools
from pools.models import Claim, Holder, Pool

# By `Request.action`. A claim in a pool that exists is not here: those are served as a crowd.
HANDLERS: dict[str, Callable[[Turn], Response]] = {
    "/start": chat.start,
    "/claim": chat.list_pools,
    "/cancel": claims.cancel,
    "/mine": claims.mine,
    "/pools": chat.list_pools,
    "/stop": chat.stop,
    "/help": chat.show_help,
    "/terms": chat.support,
    "/paysupport": chat.support,
    "cancel": claims.cancel,
    "accept": claims.accept,
    "invoice": claims.send_invoice,
    "stale_button": claims.stale_button,
    "checkout": payments.checkout,
    "paid": payments.paid,
    "refunded": payments.refunded,
    "block": chat.block,
    "unblock": chat.unblock,
}


def handle(requests: Sequence[Request], bot_username: str) -> list[Response]:
    if not requests:
        return []
    keys = [Holder.key_of(request.user.id) for request in requests]
    names = {key: (r.user.name, r.user.username) for key, r in zip(keys, requests, strict=True)}
    holders = lock_holders(names)
    contacts = Contacts(holders.values())
    turns = [
        Turn(request, holders[key], pool, contacts, bot_username)
        for request, key, pool in zip(requests, keys, _pools_named(requests, keys), strict=True)
    ]
    if len(pool_ids := {turn.pool.pk for turn in turns if turn.pool and _may_change(turn)}) > 1:
        # Taken one by one as needed, two batches could take them in opposite orders.
        lock_pools(pool_ids)
    prove_arrival([request.sighting for request in requests if request.sighting])
    changed: set[int] = set()
    return [response for run in _runs(turns) for response in _handle_run(run, contacts, changed)]


def _may_change(turn: Turn) -> bool:
    """A pool that is shut may be locked for a long import, and its refusals need not wait."""
    if turn.request.is_claim and turn.pool:
        return not turn.pool.shut_because(timezone.now())
    return not turn.request.slug or turn.request.action == "/cancel"


def pools_by_slug(requests: Iterable[Request]) -> dict[str, Pool]:
    slugs = {request.slug for request in requests if request.slug}
    pools = select(Pool, f"slug IN ({', '.join(['%s'] * len(slugs))})", *slugs) if slugs else []
    return {pool.slug: pool for pool in pools}


def _pools_named(requests: Sequence[Request], keys: Sequence[str]) -> list[Pool | None]:
    by_slug = pools_by_slug(requests)
    named: list[Pool | None] = []
    for request, key in zip(requests, keys, strict=True):
        if request.claim_id is not None:
            # Anyone can forge a button's data, so the claim must be the presser's own.
            own = Claim.objects.filter(pk=request.claim_id, holder__key=key)
            named.append(Pool.objects.filter(pk__in=own.values("pool")).first())
        elif request.payment and (order := order_of(request.payment.invoice_payload)):
            named.append(Pool.objects.filter(pk=order.pool_id).first())
        else:
            named.append(by_slug.get(request.slug))
    return named


def _runs(turns: Sequence[Turn]) -> Iterator[list[Turn]]:
    """Stretches in which nobody appears twice, so each request sees the effect of their last."""
    run: dict[int, Turn] = {}
    for turn in turns:
        if turn.holder.pk in run:
            yield list(run.values())
            run = {}
        run[turn.holder.pk] = turn
    yield list(run.values())


def _handle_run(turns: list[Turn], contacts: Contacts, changed: set[int]) -> list[Response]:
    """`changed` collects the pools that may no longer be as the batch first read them."""
    for turn in turns:
        _note_contact(turn)
    # Before any claim, because notices go only to people whom the database knows to be reachable.
    contacts.save()
    stale = overtaken(turns)
    responses: dict[int, Response] = {}
    crowds: dict[Pool, list[Turn]] = defaultdict(list)
    for turn in turns:
        if turn.holder.pk in stale:
            responses[turn.holder.pk] = Response("not newer than their last command", ignored=True)
        elif turn.request.is_claim and turn.pool:
            crowds[turn.pool].append(turn)
        elif turn.request.is_claim:
            responses[turn.holder.pk] = claims.no_such_pool(turn)
        else:
            responses[turn.holder.pk] = HANDLERS.get(turn.request.action, chat.unknown)(turn)
            changed.update([turn.pool.pk] if turn.pool else [])
    contacts.save()
    for pool, crowd in crowds.items():
        if pool.pk in changed:
            pool.refresh_from_db()
        changed.add(pool.pk)
        responses.update(zip((t.holder.pk for t in crowd), claims.claim(pool, crowd), strict=True))
    enqueue_replies([reply for response in responses.values() for reply in response.replies])
    return [responses[turn.holder.pk] for turn in turns]


def _note_contact(turn: Turn) -> None:
    request = turn.request
    if not request.is_private or request.action in ("block", "refunded"):
        return
    if request.is_press:
        turn.contacts.pressed(turn.holder, request.user.id)
    else:
        turn.contacts.heard_from(turn.holder, request.user.id, request.date)
