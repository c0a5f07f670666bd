"""A panel is one subject's part of a pool's page. `bot/admin/pools.py` lists them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern

from pools.kit.admin import ReadOnlyAdmin
from pools.models import Pool


class Panel:
    """Its `@operation` methods are buttons of the page."""

    # The templates that it adds: among the buttons, above the sections, and as a section.
    buttons = notices = section = ""
    # With a name, its section has an address of that name, from which the page keeps it fresh.
    live = ""

    def __init__(self, admin: ReadOnlyAdmin[Pool]) -> None:
        self.admin = admin

    def routes(self) -> list[URLPattern]:
        """Its own pages."""
        return []

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        """What the page's templates get. None leaves this panel's templates out."""
        return {}

    def after_save(self, request: HttpRequest, pool: Pool, changed: list[str]) -> None:
        """The form has saved these fields of an existing pool."""

    def live_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.admin.row_or_404(request, pk)
        if (context := self.context(request, pool)) is None:
            return HttpResponse()
        return render(request, self.section, {"pool": pool, **context})
