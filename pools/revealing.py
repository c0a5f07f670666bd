"""Showing a code as someone's. From then on it is never given again, unless it is restocked.

A code that its holder has collected needs no mark. Any other is marked under the pool's lock before
it is shown, so a release comes either first, and the code is not shown, or after, and retires it.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from pools.locks import lock_pools
from pools.models import Claim, Code, Event

# Matches the codes that someone has been given, and that could still return to stock.
UNSEEN = Q(state=Code.State.ASSIGNED, seen_at=None, claim__collected_at=None)


@contextmanager
def revealing(pool_id: int, claim_ids: Collection[int]) -> Iterator[None]:
    """Marks these claims' codes as seen. Codes that are read inside this block may be shown."""
    with transaction.atomic():
        lock_pools([pool_id])
        uncollected = Claim.objects.filter(pk__in=claim_ids, collected_at=None)
        ids = list(uncollected.exclude(code=None).values_list("code", flat=True))
        Code.objects.filter(pk__in=ids, seen_at=None).update(seen_at=timezone.now())
        yield


def reveal(claim: Claim) -> bool:
    """Mark the claim's code, so that pages show it. False if it has none."""
    with revealing(claim.pool_id, [claim.pk]):
        return Claim.objects.filter(pk=claim.pk).exclude(code=None).exists()


def holders_of(value: str) -> list[int]:
    """Finds who has or had this code, and marks it as seen, since the asker learns whose it is."""
    having = Claim.objects.filter(code__value=value)
    holders: list[int] = []
    for pk, pool_id in list(having.values_list("pk", "pool")):
        with revealing(pool_id, [pk]):
            holders += having.filter(pk=pk).values_list("holder", flat=True)
    former = Event.objects.filter(code__value=value, holder__isnull=False)
    return [*holders, *former.values_list("holder", flat=True)]
