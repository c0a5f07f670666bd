"""API keys: made here and shown once, then only listed and revoked."""

from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from pools.access.forms import LimitForm
from pools.api import keys
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, additions, badge, may_see_codes
from pools.kit.operations import operation
from pools.models import ApiKey

NEEDS_CODES = "A key that can write also reads codes, and you may not. Make it read-only."
MADE = "The key is made, and is shown only once. If you lose it, revoke it and make another."


class NewKeyForm(LimitForm):
    class Meta:
        model = ApiKey
        fields = ["name", "read_only"]


@admin.register(ApiKey)
class ApiKeyAdmin(ReadOnlyAdmin[ApiKey]):
    list_display = ["name", "hint", "rights", "limited_to", "made_by", "last_used_at", "created_at"]
    fields = [
        "name",
        "hint",
        "rights",
        "limited_to",
        "made_by",
        "last_used_at",
        "created_at",
        "revoked_at",
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("pools.add_apikey")

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        """The secret goes into this one response: a message would put it in a cookie."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = NewKeyForm(request.POST if request.method == "POST" else None)
        if form.is_valid() and not form.instance.read_only and not may_see_codes(request):
            form.add_error("read_only", NEEDS_CODES)
        if not form.is_valid():
            return self.render(request, "admin/keys/new.html", title="New API key", form=form)
        with transaction.atomic():
            secret = keys.issue(form.instance)
            form.save_limits()
            self.log_addition(request, form.instance, [{"added": {}}])
        messages.success(request, MADE)
        page = self.render(
            request,
            "admin/keys/issued.html",
            title=f"API key for {form.instance}",
            secret=secret,
            origin=settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"),
        )
        # A reload of this page leads there, and makes no second key.
        page["Content-Location"] = self.url("change", form.instance.pk)
        return page

    def limited_to(self, key: ApiKey) -> str:
        return str(getattr(key, "access", "-"))

    def made_by(self, key: ApiKey) -> str:
        entry = additions(ApiKey).filter(object_id=str(key.pk)).select_related("user").first()
        return str(entry.user) if entry else "A command"

    @admin.display(description="access")
    def rights(self, key: ApiKey) -> SafeString:
        if key.revoked_at:
            return badge("revoked")
        return badge("open", "read-only" if key.read_only else "read and write")

    @operation(
        "Revoke",
        warning="Whatever uses the key is refused from now on. This cannot be undone.",
        when=lambda key: not key.revoked_at,
        danger=True,
        bulk=True,
    )
    def revoke(self, request: HttpRequest, key: ApiKey) -> str:
        if not keys.revoke(key):
            raise Refused("The key is already revoked.")
        return "The key no longer works."
