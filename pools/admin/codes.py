from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools.admin.display import link_to
from pools.admin.search import FoundByPerson, find_people
from pools.kit.admin import may_see_codes
from pools.models import Claim, Code


@admin.register(Code)
class CodeAdmin(FoundByPerson[Code]):
    list_filter = ["state", "pool"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Code]:
        codes = super().get_queryset(request)
        return codes.prefetch_related("pool", "claim__holder", "events__holder")

    def matching(self, term: str, request: HttpRequest) -> Q:
        theirs = Claim.objects.filter(holder__in=find_people(term, request)).values("code")
        return Q(pk__in=theirs) | (Q(value=term) if may_see_codes(request) else Q())

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        text = ["text"] if may_see_codes(request) else []
        return ["id", *text, "state_badge", "in_pool", "given_to"]

    def get_fields(self, request: HttpRequest, obj: Code | None = None) -> list[Any]:
        return self.get_list_display(request)[1:]

    @admin.display(description="code")
    def text(self, code: Code) -> SafeString:
        return format_html("<code>{}</code>", code.value)

    @admin.display(description="pool")
    def in_pool(self, code: Code) -> SafeString | None:
        return link_to(code.pool)

    def given_to(self, code: Code) -> str:
        # A replaced code has left its claim, and only the ledger knows who had it.
        record = getattr(code, "claim", None) or next(iter(code.events.all()), None)
        return link_to(record.holder if record else None) or "-"
