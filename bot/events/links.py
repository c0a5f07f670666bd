"""A series has the name of its first date. Typed, or in a link, that name means the next date."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from bot.requests import Request
from pools.events.dates import next_date
from pools.events.revising import is_over
from pools.models import Claim, Holder, Pool

# A button keeps to the date that it was drawn for.
FOLLOWING = ("/start", "/claim", "/cancel")
# An event with no end is over at its start, though people still arrive.
LATE_ARRIVAL = timedelta(hours=6)


def lead_to_next_dates(requests: Sequence[Request], pools: dict[str, Pool]) -> None:
    """Rename such requests, and add their dates to `pools`, which is by `Request.slug`."""
    for name, first in list(pools.items()):
        asking = [
            r for r in requests if first.series_id and r.slug == name and r.action in FOLLOWING
        ]
        if not (asking and first.series and first.series.slug == first.slug):
            continue
        if (upcoming := next_date(first.series.pk)) and upcoming != first:
            pools[upcoming.slug], collecting = upcoming, _yet_to_collect(first, asking)
            for request in asking:
                # A personal link is for its own date.
                if not request.token and Holder.key_of(request.user.id) not in collecting:
                    request.slug = upcoming.slug


def _yet_to_collect(first: Pool, requests: Sequence[Request]) -> set[str]:
    """Whoever signed up in a channel gets their card by this same link, perhaps at the door."""
    if is_over(first.ends_at, first.starts_at, timezone.now() - LATE_ARRIVAL):
        return set()
    keys = [Holder.key_of(request.user.id) for request in requests]
    unseen = first.claims.filter(holder__key__in=keys, state__in=Claim.TAKING, collected_at=None)
    return set(unseen.values_list("holder__key", flat=True))
