"""A pool's claims by the tag that they came with, and how many personal links are used."""

from typing import Any

from django.db.models import Count, Q, Sum

from pools.models import Claim, Pool

State = Claim.State
# Anybody can make a tag up, so there may be any number of them.
TAGS_SHOWN = 20


def by_source(pool: Pool) -> list[dict[str, Any]]:
    """The largest first. Then the rest together, under None, and those without a tag, under ""."""
    figures = {
        "made": Count("pk"),
        "granted": Sum("party", filter=Q(state=State.GRANTED), default=0),
        "pending": Sum(
            "party", filter=Q(state__in=Claim.LIVE) & ~Q(state=State.GRANTED), default=0
        ),
    }
    tagged = pool.claims.exclude(source="")
    groups = tagged.values("source").annotate(**figures).order_by("-made", "source")
    rows: list[dict[str, Any]] = [dict(row) for row in groups[:TAGS_SHOWN]]
    if len(rows) == TAGS_SHOWN:
        rest = tagged.exclude(source__in=[row["source"] for row in rows])
        rows.append({"source": None, **rest.aggregate(**figures)})
    if rows:
        rows.append({"source": "", **pool.claims.filter(source="").aggregate(**figures)})
    return [row for row in rows if row["made"]]


def personal_links(pool: Pool) -> dict[str, int]:
    return pool.links.aggregate(issued=Count("pk"), used=Count("holder"))
