"""The page on which an operator sees who brought whom, and gives each sponsor a link."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from bot.sponsors.figures import sponsor_named, sponsors_of, taking_part
from pools.admin.panels import Panel
from pools.errors import Refused
from pools.kit.admin import actor_of
from pools.models import Pool


class SponsorsPanel(Panel):
    def routes(self) -> list[URLPattern]:
        return [self.admin.route("<int:pk>/sponsors/", self.sponsors_view, "sponsors")]

    def sponsors_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool, may_change = (
            self.admin.row_or_404(request, pk),
            self.admin.has_operate_permission(request),
        )
        if request.method == "POST":
            if not may_change:
                raise PermissionDenied
            try:
                messages.success(request, self._change_link(request, pool))
            except Refused as refusal:
                messages.error(request, str(refusal))
            return redirect(self.admin.url("sponsors", pk))
        return self.admin.render(
            request,
            "admin/pools/pool/sponsors.html",
            title=f"Who brought whom: {pool}",
            original=pool,
            sponsors=sponsors_of(pool),
            total=taking_part(pool).count(),
            may_change=may_change,
            has_address=bool(settings.PUBLIC_URL),
        )

    def _change_link(self, request: HttpRequest, pool: Pool) -> str:
        sponsor = sponsor_named(pool, request.POST.get("chat", ""))
        if "revoke" in request.POST:
            sponsor.links.delete()
            done = f"The link for {sponsor.name} is revoked."
        else:
            sponsor.make_link(actor_of(request))
            done = f"The link for {sponsor.name} is ready."
        self.admin.log_change(request, pool, done)
        return done
