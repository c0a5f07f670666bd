"""The addresses of a pool's public page and calendar."""

from django.conf import settings
from django.urls import reverse

from pools.models import Lineup, Pool


def page_url(pool: Pool, name: str = "") -> str:
    """Empty if the pool has no page. Without a PUBLIC_URL this is only the path.

    With the `name` of the pool's series, it is the page of the series.
    """
    path = reverse("public-page", args=[name or pool.link_name])
    return f"{settings.PUBLIC_URL}{path}" if pool.has_public_page else ""


def calendar_url(pool: Pool) -> str:
    """Empty unless there is an address that someone in a chat could open."""
    if not (settings.PUBLIC_URL and pool.starts_at and pool.has_public_page):
        return ""
    return f"{settings.PUBLIC_URL}{reverse('public-calendar', args=[pool.link_name])}"


def lineup_url(lineup: Lineup) -> str:
    """Empty if it has no page. An unlisted lineup has one if that of any option is switched on."""
    switched_on = Pool.objects.filter(lineup=lineup, personal_only=False, public_page=True)
    path = reverse("public-page", args=[lineup.slug])
    return f"{settings.PUBLIC_URL}{path}" if lineup.listed or switched_on.exists() else ""
