"""The list of personal links."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.safestring import SafeString

from pools import gateway
from pools.admin.display import link_to, moment
from pools.admin.search import FoundByPerson
from pools.kit.admin import badge, may_see_codes
from pools.kit.operations import Outcome, operation
from pools.links import issuing
from pools.links.models import PersonalLink

_LOOKS_LIKE = {"unused": "open", "used": "assigned"}


@admin.register(PersonalLink)
class PersonalLinkAdmin(FoundByPerson[PersonalLink]):
    section = "Slots"
    change_form_template = "admin/pools/personallink/page.html"
    list_display = ["id", "ref", "status", "in_pool", "used_by", "expires"]
    fields = ["ref", "status", "in_pool", "used_by", "source", "expires", "issued"]
    list_filter = ["pool"]
    search_help_text = "A ref, or the Telegram id, username or name of whoever used it."

    class Media:
        css = {"all": ["pools/pages.css"]}
        js = ["pools/pool.js"]

    def matching(self, term: str, request: HttpRequest) -> Q:
        return super().matching(term, request) | Q(ref=term)

    def get_queryset(self, request: HttpRequest) -> QuerySet[PersonalLink]:
        return super().get_queryset(request).prefetch_related("pool", "holder")

    def page_context(self, request: HttpRequest, row: PersonalLink) -> dict[str, Any]:
        # Whoever sees the address can claim by it, so it is guarded like a code.
        address = gateway.bot.link_prefix() + row.token if may_see_codes(request) else ""
        return {**super().page_context(request, row), "address": address}

    def status(self, link: PersonalLink) -> SafeString:
        status = "revoked" if link.revoked_at else link.status(timezone.now())
        return badge(_LOOKS_LIKE.get(status, status), status)

    @admin.display(description="pool")
    def in_pool(self, link: PersonalLink) -> SafeString | None:
        return link_to(link.pool)

    def used_by(self, link: PersonalLink) -> str:
        return link_to(link.holder) or "-"

    def expires(self, link: PersonalLink) -> str:
        return moment(link.expires_at, link.pool) or "Never"

    def issued(self, link: PersonalLink) -> str | None:
        return moment(link.created_at, link.pool)

    @operation(
        "Revoke",
        warning="An unused link is deleted. A used one ends for good, and its claim stays until "
        "you release it. You can then issue a new link for the same ref.",
        when=lambda link: not link.revoked_at,
        danger=True,
        bulk=True,
    )
    def revoke(self, request: HttpRequest, link: PersonalLink) -> Outcome:
        issuing.revoke(link)
        return Outcome("The link admits nobody any more.", self.url("changelist"))
