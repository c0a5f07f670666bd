"""Long actions: their list, and a page with a progress bar for each."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern
from django.utils.safestring import SafeString

from pools.actions import running
from pools.admin.display import link_to, moment, page_of
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of, badge
from pools.kit.operations import Outcome, operation
from pools.models import LongAction


def carry_out(request: HttpRequest, action: LongAction) -> Outcome:
    """A small action ends here. A large one leads to its page."""
    running.hurry(action)
    if action.refusal:
        raise Refused(action.refusal)
    watchable = action.is_running and request.user.has_perm("pools.view_longaction")
    return Outcome(running.report(action), page_of(action) if watchable else "")


@admin.register(LongAction)
class LongActionAdmin(ReadOnlyAdmin[LongAction]):
    section = "Records"
    change_form_template = "admin/pools/longaction/page.html"
    list_display = ["what", "standing", "subject", "progress", "actor", "started"]
    list_filter = ["state", "kind"]
    fields = ["subject", "actor", "started"]

    class Media:
        css = {"all": ["pools/pages.css"]}
        js = ["pools/pool.js"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[LongAction]:
        return super().get_queryset(request).prefetch_related("pool", "holder")

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/figures/", self.figures_view, "figures"), *super().get_urls()]

    def figures_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        figures = self._figures(self.row_or_404(request, pk))
        return render(request, "admin/pools/longaction/figures.html", figures)

    def page_context(self, request: HttpRequest, row: LongAction) -> dict[str, Any]:
        return {**super().page_context(request, row), **self._figures(row)}

    def _figures(self, action: LongAction) -> dict[str, Any]:
        return {
            "action": action,
            "standing": self.standing(action),
            "report": "" if action.is_running else running.report(action),
            "stepped": moment(action.stepped_at, action.pool),
        }

    @admin.display(description="action")
    def what(self, action: LongAction) -> str:
        return str(action)

    @admin.display(description="state")
    def standing(self, action: LongAction) -> SafeString:
        return badge("failed", "Failing") if action.error else badge(action.state)

    def subject(self, action: LongAction) -> str:
        return link_to(action.pool or action.holder) or "Several pools"

    def progress(self, action: LongAction) -> str:
        return f"{action.done:,} of {action.total:,}"

    def started(self, action: LongAction) -> str | None:
        return moment(action.started_at, action.pool)

    @operation(
        "Stop",
        warning="The import ends, and none of its codes is added.",
        when=running.can_stop,
        danger=True,
    )
    def stop(self, request: HttpRequest, action: LongAction) -> str:
        running.stop(action, actor_of(request))
        running.hurry(action)
        return "It is stopped. None of its codes is added."
