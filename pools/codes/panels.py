"""Importing a pool's codes, and withdrawing those that nobody has."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from pools import stock
from pools.admin.actions import carry_out
from pools.admin.panels import Panel
from pools.codes import importing
from pools.codes.forms import ImportForm, set_aside, take_back
from pools.errors import Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import operation
from pools.kit.tables.rows import REJECTS_SHOWN
from pools.models import Code, Pool

# A preview shows this many codes, which is enough to see that the right column was read.
CODES_SHOWN = 5


def _has_stock(pool: Pool) -> bool:
    if pool.prizes:
        return pool.codes.filter(state=Code.State.STOCK).exists()
    return pool.uses_codes and pool.remaining > 0


class CodesPanel(Panel):
    buttons = "admin/pools/pool/import_button.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        takes_codes = pool.uses_codes or not (pool.capacity or pool.sealed)
        if pool.prizes:
            takes_codes = bool(stock.ranks_that_take_codes(pool))
        return {} if takes_codes and not pool.called_off_at else None

    def routes(self) -> list[URLPattern]:
        return [self.admin.route("<int:pk>/import/", self.import_view, "import")]

    def import_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.admin.row_or_404(request, pk)
        if not self.admin.has_operate_permission(request):
            raise PermissionDenied
        if "ticket" in request.POST:
            return self._confirm_import(request, pool)
        form = ImportForm(
            pool, *((request.POST, request.FILES) if request.method == "POST" else ())
        )
        page = {"original": pool, "title": f"Import codes: {pool}"}
        if form.is_valid():
            found, prize = form.found, form.cleaned_data.get("prize", 0)
            try:
                trial = stock.add_codes(
                    pool, found.codes, actor_of(request), dry_run=True, prize=prize
                )
            except Refused as refusal:
                form.add_error(None, str(refusal))
            else:
                return self.admin.render(
                    request,
                    "admin/pools/pool/preview.html",
                    **page,
                    found=found,
                    trial=trial,
                    by_prize=stock.about_prizes(pool, trial.by_prize),
                    duplicates=found.duplicates + trial.duplicates,
                    sample=found.codes[:CODES_SHOWN] if may_see_codes(request) else [],
                    rejected=found.rejected[:REJECTS_SHOWN],
                    ticket=set_aside(pool, found.codes, prize)
                    if trial.added or trial.in_other_pools
                    else "",
                )
        return self.admin.render(request, "admin/pools/pool/import.html", **page, form=form)

    def _confirm_import(self, request: HttpRequest, pool: Pool) -> HttpResponse:
        try:
            with transaction.atomic():
                codes, prize = take_back(pool, request.POST["ticket"])
                shared = "allow_shared" in request.POST
                action = importing.start(
                    pool, codes, actor_of(request), allow_shared=shared, prize=prize
                )
            outcome = carry_out(request, action)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(self.admin.url("change", pool.pk))
        self.admin.log_change(request, pool, f"Import. {outcome.text}")
        messages.success(request, outcome.text)
        return redirect(outcome.leads_to or self.admin.url("change", pool.pk))

    @operation(
        "Withdraw unused codes",
        warning="The codes that nobody has are deleted. Unless they belong to named prizes, the "
        "capacity falls by as many. "
        "Export them first if you want to keep them.",
        when=lambda pool: _has_stock(pool) and (pool.stock_in_doubt or not pool.sealed),
        danger=True,
    )
    def withdraw(self, request: HttpRequest, pool: Pool) -> str:
        return f"Codes withdrawn: {stock.withdraw_unused(pool, actor_of(request)):,}."
