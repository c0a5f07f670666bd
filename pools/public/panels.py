"""The address of a pool's public page, on its page in the admin."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from pools.admin.panels import Panel
from pools.models import Pool
from pools.public.addresses import page_url


class PublicPagePanel(Panel):
    section = "admin/pools/pool/public_page.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any]:
        pages = {"This date" if pool.series else "Its page": page_url(pool)}
        if pool.series:
            pages["The series"] = page_url(pool, pool.series.slug)
        return {
            "public_pages": [
                (label, request.build_absolute_uri(url)) for label, url in pages.items() if url
            ],
            "has_public_url": bool(settings.PUBLIC_URL),
        }
