"""The address of a public page, on the page of its pool or lineup in the admin."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from pools.access.rules import Limits, limits_of
from pools.admin.panels import Panel
from pools.models import Lineup, Pool
from pools.public.addresses import lineup_url, page_url


class PublicPagePanel(Panel):
    """It has no section of its own. The section "Share" includes `public_page.html`."""

    def context(self, request: HttpRequest, row: Pool | Lineup) -> dict[str, Any]:
        limits = limits_of(request.user)
        pages = {"Its page": lineup_url(row)} if isinstance(row, Lineup) else _pages_of(row, limits)
        return {
            "public_pages": [
                (label, request.build_absolute_uri(url)) for label, url in pages.items() if url
            ],
            "is_lineup": isinstance(row, Lineup),
            "has_public_url": bool(settings.PUBLIC_URL),
        }


def _pages_of(pool: Pool, limits: Limits | None) -> dict[str, str]:
    pages = {"This date" if pool.series else "Its page": page_url(pool)}
    if pool.series and (not limits or limits.has_series_of(pool)):
        pages["The series"] = page_url(pool, pool.series.slug)
    if pool.lineup and (not limits or limits.has(Lineup, pk=pool.lineup_id)):
        pages["The lineup"] = lineup_url(pool.lineup)
    return pages
