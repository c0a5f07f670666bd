"""Finding entries that may be fake, by signs that Dibs has in hand. None of them is proof."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Count, QuerySet
from django.db.models.functions import TruncMinute
from django.http import HttpRequest

from pools.admin.display import moment
from pools.draws import invitations
from pools.models import Claim, Pool

# How many of the busiest minutes, and of the entrants with the most friends, are offered.
MOST = 5
# A group that is smaller than this is nothing unusual.
FEWEST = 3


class SignsFilter(admin.SimpleListFilter):
    """It is shown while the list is of one giveaway whose entries can still be removed."""

    title, parameter_name = "signs of a fake entry", "sign"
    pool: Pool | None = None

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        chosen = request.GET.get("pool__id__exact", "")
        if not (chosen.isascii() and chosen.isdecimal() and len(chosen) < 10):
            return []
        giveaways = Pool.objects.filter(is_draw=True, sealed=False, called_off_at=None)
        self.pool = pool = giveaways.filter(pk=chosen).first()
        if not pool:
            return []
        entries = pool.claims.filter(state=Claim.State.ENTERED)
        minutes = entries.values_list(TruncMinute("claimed_at", tzinfo=UTC))
        inviters = invitations.standing(pool).values_list("inviter")
        return [
            ("nameless", "No username"),
            ("unopened", "Never opened the bot"),
            ("both", "No username, and never opened the bot"),
            *(
                (f"minute:{minute.timestamp():.0f}", f"Came at {moment(minute, pool)} ({count:,})")
                for minute, count in _largest(minutes)
            ),
            *((f"by:{n}", f"Invited by #{n} ({count:,})") for n, count in _largest(inviters)),
        ]

    def has_output(self) -> bool:
        """A filter that no longer applies must not silently select every entry."""
        return bool(self.pool or self.value())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        if not (sign := self.value()):
            return queryset
        if not self.pool:
            return queryset.none()
        # The API's own holders have neither a username nor a chat with the bot.
        entries = queryset.filter(state=Claim.State.ENTERED, holder__key__startswith="tg:")
        nameless, unopened = {"holder__username": ""}, {"holder__contact": None}
        match sign.split(":"):
            case ["nameless"]:
                return entries.filter(**nameless)
            case ["unopened"]:
                return entries.filter(**unopened)
            case ["both"]:
                return entries.filter(**nameless, **unopened)
            case ["minute", number] if number.isdecimal() and len(number) <= 10:
                start = datetime.fromtimestamp(int(number), UTC)
                end = start + timedelta(minutes=1)
                return entries.filter(claimed_at__gte=start, claimed_at__lt=end)
            case ["by", number] if number.isdecimal() and len(number) < 10:
                friends = invitations.standing(self.pool).filter(inviter=int(number))
                return entries.filter(holder__in=friends.values("holder"))
        raise IncorrectLookupParameters


def _largest(groups: QuerySet[Any, Any]) -> list[tuple[Any, int]]:
    return list(groups.annotate(size=Count("pk")).filter(size__gte=FEWEST).order_by("-size")[:MOST])
