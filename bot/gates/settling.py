"""Settling kept claims, in their order, as Telegram answers."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate, takewhile

from django.db import transaction
from django.utils import timezone

from bot.claims.routes import claim
from bot.gates.membership import Membership, check_members
from bot.gates.models import KeptClaim
from bot.gates.queue import room_in
from bot.outbox.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.requests import Request
from bot.telegram.updates import Chat, User
from bot.turns import Turn
from pools import admission
from pools.kit import chunks, jobs
from pools.locks import NAMELESS, lock_holders
from pools.models import Pool

JOB = "kept claims"
AT_ONCE = 100
# The person has already had an answer, so a check may take longer than during their press.
TIMEOUT = 15.0
# If a worker dies, another takes over its checks after this time.
LEASE = timedelta(seconds=TIMEOUT + 5)
SHORTEST_REST = 1.0
# Someone whose check never works must not hold a slot, or a waitlist, for ever.
PATIENCE = timedelta(minutes=15)
SPELL_SECONDS = 10

NOT_ASKED = Membership(unchecked=("",))
GIVEN_UP = Membership(unchecked=("",), refused=True)


@jobs.chore(JOB, every=1, needs_token=True, wakes_for=lambda now: [KeptClaim.objects.all()])
def settle_kept_claims() -> None:
    chunks.run(_settle_fronts, SPELL_SECONDS, urgent=True)


def _settle_fronts() -> bool:
    """Check the first in line in each pool, and return whether any claim was settled."""
    settled: list[bool] = []
    pool_ids = set(KeptClaim.objects.values_list("pool", flat=True).distinct())
    jobs.for_each("pool", pool_ids, lambda pk: settled.append(_settle_front(pk)))
    return any(settled)


def _settle_front(pool_id: int) -> bool:
    pool, now = Pool.objects.get(pk=pool_id), timezone.now()
    front = list(KeptClaim.in_line(pool).select_related("holder")[:AT_ONCE])
    if not admission.membership_decides(pool, now):
        return _replay(pool_id, [(kept, NOT_ASKED) for kept in front])
    if room_in(pool):
        # Of those who share a personal link, only the first can be due anything yet.
        firsts = {kept.token: kept for kept in reversed(front)}
        front = [kept for kept in front if not kept.token or firsts[kept.token] is kept]
        # All of these are due a slot, so their answers may come in any order.
        seats = accumulate(kept.party or 1 for kept in front)
        front = front[: max(sum(total <= room_in(pool) for total in seats), 1)]
    rows = KeptClaim.objects.filter(pk__in=[kept.pk for kept in front])
    is_due = all(kept.due_at <= now for kept in front)
    if not (is_due and rows.filter(due_at__lte=now).update(due_at=now + LEASE)):
        return False

    found = check_members(pool, [_user_id(kept) for kept in front], TIMEOUT, on_entry=True)
    checked = [(kept, _verdict(kept, found[_user_id(kept)])) for kept in front]
    in_order = filter if room_in(pool) else takewhile
    answered = list(in_order(lambda pair: pair[1].is_final, checked))
    _replay(pool_id, answered)
    rest = max([SHORTEST_REST, *(each.retry_after for each in found.values())])
    rows.update(due_at=timezone.now() + timedelta(seconds=rest))
    return bool(answered)


def _verdict(kept: KeptClaim, found: Membership) -> Membership:
    return found if found.is_final or kept.asked_at > timezone.now() - PATIENCE else GIVEN_UP


def _user_id(kept: KeptClaim) -> int:
    return kept.holder.telegram_id or 0


@transaction.atomic
def _replay(pool_id: int, checked: Sequence[tuple[KeptClaim, Membership]]) -> bool:
    """Serve each as if they had just asked in private, and had got this answer from Telegram."""
    holders = lock_holders({kept.holder.key: NAMELESS for kept, _ in checked})
    # Read them again under the holders' locks. Since the check, a person may have changed their
    # party's size or cancelled, or another worker may have settled the claim.
    rows = KeptClaim.objects.filter(pk__in=[kept.pk for kept, _ in checked])
    still_kept = rows.select_related("holder").in_bulk()
    rows.delete()
    pool, contacts = Pool.objects.get(pk=pool_id), Contacts(holders.values())
    turns = []
    for kept, found in checked:
        if kept.pk in still_kept:
            holder = holders[kept.holder.key]
            request = _request(still_kept[kept.pk], found, contacts.is_reachable(holder))
            turns.append(Turn(request, holder, pool, contacts, ""))
    responses = claim(pool, turns) if turns else []
    told = (r for turn, r in zip(turns, responses, strict=True) if turn.request.is_private)
    enqueue_replies([reply for response in told for reply in response.replies])
    return bool(turns)


def _request(kept: KeptClaim, found: Membership, is_reachable: bool) -> Request:
    """If the bot cannot write to them, the request is a press, so that no reply is queued."""
    user_id = _user_id(kept)
    request = Request(
        "claim",
        User(user_id),
        Chat(user_id, "private") if is_reachable else None,
        is_press=not is_reachable,
        party=kept.party,
        source=kept.source,
        token=kept.token,
        arrived_at=kept.asked_at,
        was_kept=True,
    )
    found.note_in(request)
    return request
