"""A series has the name of its first date. Typed, or in a link, that name means the next date."""

from collections.abc import Sequence

from django.utils import timezone

from bot.requests import Request
from pools.events.dates import current_date, next_date
from pools.models import Claim, Holder, Pool

# A button keeps to the date that it was drawn for.
CLAIMING = ("/start", "/claim", "/cancel")
ABOUT_SIGNING_UP = (*CLAIMING, "/pause", "/resume")
# These are asked at the door, when sign-up has already gone on to the next date.
ABOUT_COMING = ("/pass", "/manage", "/counts", "/guests")


def lead_to_next_dates(requests: Sequence[Request], pools: dict[str, Pool]) -> None:
    """Rename such requests, and add their dates to `pools`, which is by `Request.slug`."""
    for name, first in list(pools.items()):
        if not first.series_id:
            continue
        for actions, find in ((ABOUT_SIGNING_UP, next_date), (ABOUT_COMING, current_date)):
            # A personal link is for its own date.
            asking = [r for r in requests if r.slug == name and r.action in actions and not r.token]
            if not (asking and first.series and first.series.slug == first.slug):
                continue
            if (date := find(first.series_id)) and date != first:
                pools[date.slug], collecting = date, _yet_to_collect(first, asking)
                for request in asking:
                    if Holder.key_of(request.user.id) not in collecting:
                        request.slug = date.slug


def _yet_to_collect(first: Pool, requests: Sequence[Request]) -> set[str]:
    """Whoever signed up in a channel gets their card by this same link, perhaps at the door."""
    if first.is_over(timezone.now()):
        return set()
    keys = [Holder.key_of(each.user.id) for each in requests if each.action in CLAIMING]
    unseen = first.claims.filter(holder__key__in=keys, state__in=Claim.TAKING, collected_at=None)
    return set(unseen.values_list("holder__key", flat=True))
