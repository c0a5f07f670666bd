"""The endpoints of outgoing webhooks."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from pools.admin.display import link_to, moment, page_of
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, badge, may_see_codes
from pools.kit.operations import Outcome, operation
from pools.webhooks import endpoints
from pools.webhooks.admin.forms import EndpointForm, ReplayForm, RotationForm
from pools.webhooks.models import Endpoint

NEEDS_CODES = "This endpoint would be sent codes, and you may not see them."


@admin.register(Endpoint)
class EndpointAdmin(ReadOnlyAdmin[Endpoint]):
    section = "Set-up"
    change_form_template = "admin/pools/endpoint/page.html"
    list_display = ["receiver", "standing", "events", "delivered"]
    fields = ["standing", "events", "in_pools", "with_codes", "deliveries", "delivered", "signing"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Endpoint]:
        return super().get_queryset(request).exclude(state=Endpoint.State.REMOVED)

    def get_fields(self, request: HttpRequest, obj: Endpoint | None = None) -> Any:
        """A URL's path may be a secret of the receiver's."""
        return ["url" if self.has_operate_permission(request) else "host", *self.fields]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Any other filter could spell out a secret."""
        return lookup == "id__in"

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/secret/", self.secret_view, "secret"), *super().get_urls()]

    def page_context(self, request: HttpRequest, row: Endpoint) -> dict[str, Any]:
        secret = self.has_operate_permission(request) and self.url("secret", row.pk)
        failing = moment(row.failing_since)
        return {**super().page_context(request, row), "secret_url": secret, "failing": failing}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("pools.add_endpoint")

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = EndpointForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            try:
                _refuse_codes(request, form.cleaned_data["with_codes"])
                endpoint = endpoints.add(**form.cleaned_data)
            except Refused as reason:
                form.add_error(None, str(reason))
            else:
                self.log_addition(request, endpoint, [{"added": {}}])
                messages.success(request, "The endpoint gets the events from now on.")
                page = self._secret_page(request, endpoint)
                # A reload of this page leads there, and adds no second endpoint.
                page["Content-Location"] = page_of(endpoint)
                return page
        return self.render(
            request, "admin/pools/endpoint/new.html", title="New endpoint", form=form
        )

    def secret_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        return self._secret_page(request, self.row_or_404(request, pk))

    def _secret_page(self, request: HttpRequest, endpoint: Endpoint) -> HttpResponse:
        template, title = "admin/pools/endpoint/secret.html", f"Secret of {endpoint}"
        return self.render(request, template, title=title, original=endpoint)

    def receiver(self, endpoint: Endpoint) -> str:
        return str(endpoint)

    @admin.display(description="state")
    def standing(self, endpoint: Endpoint) -> SafeString:
        if not endpoint.is_active:
            return badge("paused")
        return badge("failed", "failing") if endpoint.failures else badge("open", "active")

    def events(self, endpoint: Endpoint) -> str:
        return ", ".join(endpoint.types) or "All"

    @admin.display(description="pools")
    def in_pools(self, endpoint: Endpoint) -> str:
        links = ((link_to(pool),) for pool in endpoint.pools.order_by("slug"))
        return format_html_join(", ", "{}", links) or "All"

    def deliveries(self, endpoint: Endpoint) -> SafeString:
        waiting = endpoints.waiting_for(endpoint)
        is_selective = waiting and (endpoint.types or endpoint.pools.exists())
        return format_html(
            '{} waiting, {} failed. <a href="{}?endpoint={}">See each attempt</a>',
            f"{'Up to ' if is_selective else ''}{waiting:,}",
            f"{endpoints.failed_of(endpoint).count():,}",
            reverse("admin:pools_delivery_changelist"),
            endpoint.pk,
        )

    @admin.display(description="last success")
    def delivered(self, endpoint: Endpoint) -> str:
        return moment(endpoint.delivered_at) or "-"

    @admin.display(description="signed with")
    def signing(self, endpoint: Endpoint) -> str:
        if endpoint.overlaps:
            return f"Its secret, and the one before until {moment(endpoint.old_secret_until)}"
        return "Its secret"

    @operation("Edit", form=EndpointForm)
    def edit(self, request: HttpRequest, endpoint: Endpoint, form: EndpointForm) -> str:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        _refuse_codes(request, changes.get("with_codes", endpoint.with_codes))
        endpoints.change(endpoint, **changes)
        return f"Changed: {', '.join(changes) or 'nothing'}."

    @operation("Send a test")
    def test(self, request: HttpRequest, endpoint: Endpoint) -> Outcome:
        delivery = endpoints.send_test(endpoint)
        page = page_of(delivery) if request.user.has_perm("pools.view_delivery") else ""
        return Outcome("The test is queued. Reload to see the answer.", page)

    @operation("Pause", when=lambda endpoint: endpoint.is_active)
    def pause(self, request: HttpRequest, endpoint: Endpoint) -> str:
        endpoints.pause(endpoint)
        return "It is paused. Its events are kept until you resume it."

    @operation("Resume", when=lambda endpoint: not endpoint.is_active)
    def resume(self, request: HttpRequest, endpoint: Endpoint) -> str:
        endpoints.resume(endpoint)
        return "It is resumed, and gets what it has missed."

    @operation("Retry now", when=lambda endpoint: endpoint.is_active and endpoint.failures)
    def retry(self, request: HttpRequest, endpoint: Endpoint) -> str:
        if not endpoint.is_active:
            raise Refused("It has been paused. Resume it instead.")
        endpoints.retry(endpoint)
        return "Whatever waits is tried now. It counts as failing until the receiver takes one."

    @operation("Replay", form=ReplayForm)
    def replay(self, request: HttpRequest, endpoint: Endpoint, form: ReplayForm) -> str:
        when = "" if endpoint.is_active else " once you resume it"
        if since := form.cleaned_data["since"]:
            endpoints.replay_since(endpoint, since)
            return f"Its events since {moment(since)} will be sent again{when}."
        if not (count := endpoints.retry(endpoint)):
            raise Refused("None of its events has failed. Give a time to send others again.")
        return f"What had failed or was waiting ({count:,}) will be sent again{when}."

    @operation("Rotate the secret", form=RotationForm)
    def rotate(self, request: HttpRequest, endpoint: Endpoint, form: RotationForm) -> Outcome:
        endpoints.rotate(endpoint, form.cleaned_data["overlap_hours"])
        return Outcome("It has a new secret.", self.url("secret", endpoint.pk))

    @operation(
        "Remove",
        warning="It is sent nothing more, not even what waits, and its attempts are deleted.",
        danger=True,
    )
    def remove(self, request: HttpRequest, endpoint: Endpoint) -> Outcome:
        endpoints.remove(endpoint)
        return Outcome("The endpoint is removed.", self.url("changelist"))


def _refuse_codes(request: HttpRequest, with_codes: bool) -> None:
    if with_codes and not may_see_codes(request):
        raise Refused(NEEDS_CODES)
