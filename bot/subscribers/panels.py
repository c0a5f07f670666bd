"""Importing subscribers in two steps: a preview that changes nothing, then the import."""

from dataclasses import astuple
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from bot.subscribers.importing import Subscriber, import_subscribers
from bot.subscribers.reading import SubscriberFile, read_subscribers
from bot.subscribers.report import report
from pools.codes.files import MAX_BYTES, CodeFileError
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.forms import ImportForm, keep, take_kept
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.models import Holder

# As many as one request adds in reasonable time.
MAX_PEOPLE = 100_000
PEOPLE_SHOWN = 5
KEPT = "subscribers"


class SubscribersForm(forms.Form):
    file = forms.FileField(help_text=f"Text, CSV or xlsx, with up to {MAX_PEOPLE:,} people.")
    column = forms.CharField(required=False, help_text="The one with the ids: its name or number.")
    sheet = ImportForm.base_fields["sheet"]
    hidden = ImportForm.base_fields["hidden"]
    encoding = ImportForm.base_fields["encoding"]
    found: SubscriberFile

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        try:
            self.found = read_subscribers(
                given["file"].read(MAX_BYTES + 1),
                filename=given["file"].name,
                column=given["column"],
                sheet=given["sheet"] or None,
                encoding=given["encoding"] or UNNAMED_ENCODING,
                hidden=given["hidden"] or None,
            )
        except CodeFileError as error:
            raise ValidationError(str(error)) from None
        if len(self.found.people) > MAX_PEOPLE:
            raise ValidationError(
                f"The file has over {MAX_PEOPLE:,} people. Split it, or run dibs importsubscribers."
            )


class ImportsSubscribers(ReadOnlyAdmin[Holder]):
    change_list_template = "admin/pools/holder/list.html"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("import/", self.import_view, "import"), *super().get_urls()]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        if "ticket" in request.POST:
            return self._confirm_import(request)
        posted = request.method == "POST"
        form = SubscribersForm(request.POST, request.FILES) if posted else SubscribersForm()
        context: dict[str, Any] = {"title": "Import subscribers", "form": form}
        if form.is_valid():
            try:
                context |= self._preview(request, form.found)
            except Refused as refusal:
                form.add_error(None, str(refusal))
        return self.render(request, "admin/pools/holder/import.html", **context)

    def _preview(self, request: HttpRequest, found: SubscriberFile) -> dict[str, Any]:
        trial = import_subscribers(found.people, actor_of(request), dry_run=True)
        new = trial.added + trial.unsubscribed
        ticket = keep(KEPT, [astuple(person) for person in found.people]) if new else ""
        sample = found.people[:PEOPLE_SHOWN]
        return {"report": report(found, trial), "sample": sample, "new": new, "ticket": ticket}

    def _confirm_import(self, request: HttpRequest) -> HttpResponse:
        if kept := take_kept(KEPT, request.POST["ticket"]):
            imported = import_subscribers([Subscriber(*each) for each in kept], actor_of(request))
            messages.success(request, f"Subscribers: {report(SubscriberFile(), imported)[0]}")
        else:
            messages.error(request, "That preview has expired or has been imported already.")
        return redirect(self.url("changelist"))
