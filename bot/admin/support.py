from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString

from bot.models import SupportTexts
from pools.admin.forms import LinesField
from pools.admin.translating import TranslatedForm, translations_as_text, with_translations
from pools.kit.admin import ReadOnlyAdmin


def _version(name: str, label: str) -> forms.Field:
    limit = SupportTexts._meta.get_field(name).max_length  # type: ignore[union-attr]
    return LinesField(label=label, max_length=limit, widget=forms.Textarea({"rows": 3}))


@with_translations(
    terms=_version("terms", "Terms"),
    paysupport=_version("paysupport", "Payment support"),
    privacy=_version("privacy", "Privacy"),
)
class SupportTextsForm(TranslatedForm):
    def clean(self) -> dict[str, Any]:
        self.report_conflicts()
        for name in self.fields.keys() - self.edited:
            if self[name].html_initial_name in self.data:
                self.cleaned_data[name] = self.stored(self.instance, name)
        self.instance.translations = self.translations_of(self.instance)
        return self.cleaned_data


@admin.register(SupportTexts)
class SupportTextsAdmin(ReadOnlyAdmin[SupportTexts]):
    """There is one row, so the list is its form."""

    form = SupportTextsForm
    readonly_fields = ["versions"]
    change_form_template = "admin/bot/support.html"

    def has_change_permission(self, request: HttpRequest, obj: SupportTexts | None = None) -> bool:
        return self.has_operate_permission(request)

    def get_fieldsets(self, request: HttpRequest, obj: SupportTexts | None = None) -> Any:
        may_change = self.has_change_permission(request)
        versions = {
            "fields": list(SupportTextsForm.translating) if may_change else ["versions"],
            "classes": ["collapse"],
            "description": "Each person gets the version in their language, or else the one above.",
        }
        return [
            (None, {"fields": ["terms", "paysupport", "privacy"]}),
            ("Other languages", versions),
        ]

    def versions(self, texts: SupportTexts) -> SafeString:
        return translations_as_text(texts.translations)

    def get_object(
        self, request: HttpRequest, object_id: str, from_field: str | None = None
    ) -> SupportTexts:
        row = SupportTexts.current()
        # A save writes the whole row, so two of them must take turns.
        locked = SupportTexts.objects.select_for_update().filter(pk=row.pk)
        return (locked.first() if request.method == "POST" else None) or row

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return self.change_view(request, "1", extra_context=extra_context)

    def response_change(self, request: HttpRequest, obj: SupportTexts) -> HttpResponse:
        messages.success(request, "The texts are saved.")
        return redirect(self.url("changelist"))
