"""The Export menu of a pool's page."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.urls import URLPattern
from django.utils.http import content_disposition_header

from pools import stock
from pools.admin.panels import Panel
from pools.exports import files as exports
from pools.kit.admin import may_see_codes
from pools.kit.giving_way import giving_way
from pools.kit.reserving import for_a_slow_reader
from pools.models import Lineup, Pool


class ExportsPanel(Panel):
    """A lineup's page has it too."""

    buttons = "admin/pools/pool/export_menu.html"

    def routes(self) -> list[URLPattern]:
        return [self.admin.route("<int:pk>/export/<str:name>", self.export_view, "export")]

    def context(self, request: HttpRequest, pool: Pool | Lineup) -> dict[str, Any] | None:
        allowed = self.exports_for(request, pool)
        return {"exports": allowed} if allowed else None

    def exports_for(self, request: HttpRequest, pool: Pool | Lineup) -> dict[str, str]:
        """The label of each file that this operator may have, by its name."""
        files = {}
        if request.user.has_perm("pools.view_claim"):
            files = {"claims.csv": "Claims, CSV", "claims.json": "Claims, JSON"}
        if isinstance(pool, Pool) and stock.has_codes(pool) and may_see_codes(request):
            files["unused-codes.csv"] = "Unused codes, CSV"
        return files

    def export_view(self, request: HttpRequest, pk: int, name: str) -> StreamingHttpResponse:
        pool = self.admin.row_or_404(request, pk)
        with_codes = may_see_codes(request)
        lines = {
            "claims.csv": lambda: exports.claims_csv(pool, with_codes=with_codes),
            "claims.json": lambda: exports.claims_json(pool, with_codes=with_codes),
            "unused-codes.csv": lambda: exports.unused_codes_csv(pool),
        }
        if name not in lines:
            raise Http404
        if name not in self.exports_for(request, pool):
            raise PermissionDenied
        self.admin.log_change(request, pool, f"Exported {name}.")
        disposition = content_disposition_header(True, f"{pool.slug}-{name}")
        return StreamingHttpResponse(
            for_a_slow_reader(giving_way(lines[name]())),
            content_type="text/csv; charset=utf-8" if name.endswith("csv") else "application/json",
            headers={"Content-Disposition": disposition},
        )
