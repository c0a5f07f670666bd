"""What goes into and out of a pool as a file: imports of codes, and exports."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.http import content_disposition_header

from pools import exports, stock
from pools.admin.actions import carry_out
from pools.codes import importing
from pools.codes.forms import ImportForm, set_aside, take_back
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of, may_see_codes
from pools.kit.giving_way import giving_way
from pools.kit.reserving import for_a_slow_reader
from pools.models import Pool

# Enough to see that the right column was read, and what is wrong with the other lines.
CODES_SHOWN = 5
REJECTS_SHOWN = 20


class StockAdmin(ReadOnlyAdmin[Pool]):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/import/", self.import_view, "import"),
            self.route("<int:pk>/export/<str:name>", self.export_view, "export"),
            *super().get_urls(),
        ]

    def import_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.row_or_404(request, pk)
        if not self.has_operate_permission(request):
            raise PermissionDenied
        if "ticket" in request.POST:
            return self._confirm_import(request, pool)
        form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
        page = {"original": pool, "title": f"Import codes: {pool}"}
        if form.is_valid():
            found = form.found
            try:
                trial = stock.add_codes(pool, found.codes, actor_of(request), dry_run=True)
            except Refused as refusal:
                form.add_error(None, str(refusal))
            else:
                return self.render(
                    request,
                    "admin/pools/pool/preview.html",
                    **page,
                    found=found,
                    trial=trial,
                    duplicates=found.duplicates + trial.duplicates,
                    sample=found.codes[:CODES_SHOWN] if may_see_codes(request) else [],
                    rejected=found.rejected[:REJECTS_SHOWN],
                    ticket=set_aside(pool, found.codes) if trial.added else "",
                )
        return self.render(request, "admin/pools/pool/import.html", **page, form=form)

    def _confirm_import(self, request: HttpRequest, pool: Pool) -> HttpResponse:
        try:
            with transaction.atomic():
                codes = take_back(pool, request.POST["ticket"])
                action = importing.start(pool, codes, actor_of(request))
            outcome = carry_out(request, action)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(self.url("change", pool.pk))
        self.log_change(request, pool, f"Import. {outcome.text}")
        messages.success(request, outcome.text)
        return redirect(outcome.leads_to or self.url("change", pool.pk))

    def exports_for(self, request: HttpRequest, pool: Pool) -> dict[str, str]:
        """The label of each file that this operator may have, by its name."""
        files = {}
        if request.user.has_perm("pools.view_claim"):
            files = {"claims.csv": "Claims, CSV", "claims.json": "Claims, JSON"}
        if pool.uses_codes and may_see_codes(request):
            files["unused-codes.csv"] = "Unused codes, CSV"
        return files

    def export_view(self, request: HttpRequest, pk: int, name: str) -> StreamingHttpResponse:
        pool = self.row_or_404(request, pk)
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
        self.log_change(request, pool, f"Exported {name}.")
        disposition = content_disposition_header(True, f"{pool.slug}-{name}")
        return StreamingHttpResponse(
            for_a_slow_reader(giving_way(lines[name]())),
            content_type="text/csv; charset=utf-8" if name.endswith("csv") else "application/json",
            headers={"Content-Disposition": disposition},
        )
