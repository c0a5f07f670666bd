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
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.tables.options import EXPIRED, TableForm, keep, take_kept
from pools.models import Holder

# One request can add this many in reasonable time.
MAX_PEOPLE = 100_000
PEOPLE_SHOWN = 5
KEPT = "subscribers"


class SubscribersForm(TableForm):
    column = forms.CharField(required=False, help_text="The one with the ids: its name or number.")
    opt_out = forms.CharField(
        label="Opt-out",
        required=False,
        help_text="Columns in which a yes or a date means no broadcasts, or values such as "
        "status=gone. Put commas between several.",
    )
    opt_in = forms.CharField(
        label="Opt-in",
        required=False,
        help_text="Columns in which only a yes or a date means broadcasts, or values such as "
        "status=paying.",
    )
    ignore = forms.CharField(
        required=False, help_text="Columns that have nothing to do with broadcasts."
    )
    found: SubscriberFile

    def clean(self) -> None:
        if self.errors:
            return
        meanings = {name: [self.cleaned_data[name]] for name in ("opt_in", "opt_out", "ignore")}
        self.found = self.read_file(read_subscribers, **meanings)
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
        ticket = (
            keep(KEPT, [astuple(person) for person in found.people])
            if new or trial.opted_out
            else ""
        )
        sample = found.people[:PEOPLE_SHOWN]
        return {"report": found.report(trial), "sample": sample, "new": new, "ticket": ticket}

    def _confirm_import(self, request: HttpRequest) -> HttpResponse:
        if kept := take_kept(KEPT, request.POST["ticket"]):
            imported = import_subscribers([Subscriber(*each) for each in kept], actor_of(request))
            messages.success(request, f"Subscribers: {imported.summary()}")
        else:
            messages.error(request, EXPIRED)
        return redirect(self.url("changelist"))
