"""Which lineups and options people are shown."""

from django.db.models import Count, F, QuerySet

from pools.links.payloads import split
from pools.models import Lineup, Pool
from pools.models.pools import AWAITS_STOCK


def offered() -> QuerySet[Pool]:
    """Options that are open, paused or yet to open, and that need no personal link."""
    options = Pool.objects.unclosed().filter(lineup__isnull=False, personal_only=False)
    return options.exclude(AWAITS_STOCK)


def on_offer(lineup: Lineup) -> list[Pool]:
    """Drops in the order in which they were made, and then events by their starts."""
    in_order = (F("starts_at").asc(nulls_first=True), "pk")
    options = list(offered().filter(lineup=lineup).order_by(*in_order))
    for option in options:
        option.lineup = lineup
    return options


def listed(most: int) -> list[tuple[Lineup, int]]:
    """The newest listed lineups that have something on offer, each with how many options."""
    groups = offered().filter(lineup__listed=True).values_list("lineup").annotate(Count("pk"))
    counts = dict(groups.order_by("-lineup_id")[:most])
    return [
        (each, counts[each.pk]) for each in Lineup.objects.filter(pk__in=counts).order_by("-pk")
    ]


def destination(payload: str) -> tuple[Lineup, str] | None:
    """The lineup that a link's payload names, and the campaign's tag that it carries."""
    slug, tag = split(payload)
    found = {each.slug: each for each in Lineup.objects.filter(slug__in=[payload, slug])}
    if payload in found:
        return found[payload], ""
    return (found[slug], tag) if slug in found else None
