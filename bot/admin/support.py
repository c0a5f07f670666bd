from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from bot.models import SupportTexts
from pools.kit.admin import ReadOnlyAdmin
from pools.kit.stale import StaleAwareForm


class SupportTextsForm(StaleAwareForm):
    def clean(self) -> dict[str, Any]:
        self.report_conflicts()
        for name in self.fields.keys() - self.edited:
            if self[name].html_initial_name in self.data:
                self.cleaned_data[name] = getattr(self.instance, name)
        return self.cleaned_data


@admin.register(SupportTexts)
class SupportTextsAdmin(ReadOnlyAdmin[SupportTexts]):
    """There is one row, so the list is its form."""

    form = SupportTextsForm
    fields = ["terms", "paysupport"]
    change_form_template = "admin/bot/support.html"

    def has_change_permission(self, request: HttpRequest, obj: SupportTexts | None = None) -> bool:
        return self.has_operate_permission(request)

    def get_object(
        self, request: HttpRequest, object_id: str, from_field: str | None = None
    ) -> SupportTexts:
        return SupportTexts.current()

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return self.change_view(request, "1", extra_context=extra_context)

    def response_change(self, request: HttpRequest, obj: SupportTexts) -> HttpResponse:
        messages.success(request, "The texts are saved.")
        return redirect(self.url("changelist"))
