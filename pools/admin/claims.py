from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools import operating
from pools.admin.display import link_to, moment, name_of
from pools.admin.search import FoundByPerson
from pools.errors import Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import operation
from pools.models import Claim

State = Claim.State
CODE_FATE = "A code that they may have seen is never given to anyone else."


def is_paid(claim: Claim) -> bool:
    return claim.state == State.GRANTED and claim.price_stars > 0


class CollectedFilter(admin.SimpleListFilter):
    title = parameter_name = "collected"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("no", "Granted, not yet collected")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Claim]) -> QuerySet[Claim]:
        return queryset.filter(state=State.GRANTED, collected_at=None) if self.value() else queryset


@admin.register(Claim)
class ClaimAdmin(FoundByPerson[Claim]):
    list_filter = ["state", CollectedFilter, "pool"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Claim]:
        # A join would be made for every row of a pool before the page's rows are picked.
        return super().get_queryset(request).prefetch_related("pool", "holder", "code")

    def get_ordering(self, request: HttpRequest) -> list[str]:
        return ["rank", "pk"] if request.GET.get("state__exact") == State.WAITING else ["-pk"]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        code = ["code_text"] if may_see_codes(request) else []
        return ["id", "person", "state_badge", "in_pool", *code, "claimed"]

    def get_fields(self, request: HttpRequest, obj: Claim | None = None) -> list[Any]:
        listed = self.get_list_display(request)[1:]
        return [*listed, "collected", "expires", "ended", "price_stars"]

    def title_of(self, row: Claim) -> str:
        return f"{name_of(row.holder)} in {row.pool}"

    def person(self, claim: Claim) -> SafeString | None:
        return link_to(claim.holder)

    @admin.display(description="pool")
    def in_pool(self, claim: Claim) -> SafeString | None:
        return link_to(claim.pool)

    @admin.display(description="code")
    def code_text(self, claim: Claim) -> str:
        return format_html("<code>{}</code>", claim.code.value) if claim.code else "-"

    def claimed(self, claim: Claim) -> str | None:
        return moment(claim.claimed_at, claim.pool)

    def collected(self, claim: Claim) -> str:
        return moment(claim.collected_at, claim.pool) or "-"

    def expires(self, claim: Claim) -> str:
        return moment(claim.expires_at, claim.pool) or "-"

    def ended(self, claim: Claim) -> str:
        return moment(claim.ended_at, claim.pool) or "-"

    @operation("Move to head of waitlist", when=lambda claim: claim.state == State.WAITING)
    def move_to_head(self, request: HttpRequest, claim: Claim) -> str:
        operating.move_to_head(claim, actor_of(request))
        return "They are next in line."

    @operation(
        "Replace code",
        warning="Their code is retired and they are sent the next in stock, "
        "so the pool has one slot fewer.",
        when=lambda claim: claim.state == State.GRANTED and claim.code_id,
        shown="code_id",
    )
    def replace_code(self, request: HttpRequest, claim: Claim) -> str:
        operating.replace_code(claim, actor_of(request))
        return "The code is replaced."

    @operation(
        "Release",
        warning="The person loses the slot or the place in line, is told, and gets back any Stars "
        f"they paid. {CODE_FATE}",
        when=lambda claim: claim.is_live and not is_paid(claim),
        danger=True,
        bulk=True,
    )
    def release(self, request: HttpRequest, claim: Claim) -> str:
        if not operating.release(claim, actor_of(request)):
            raise Refused("The claim has already ended.")
        return "The claim is released."

    @operation(
        "Refund",
        warning=f"The buyer gets the Stars back and loses the slot. {CODE_FATE}",
        when=is_paid,
        danger=True,
        bulk=True,
    )
    def refund(self, request: HttpRequest, claim: Claim) -> str:
        if not is_paid(claim) or not operating.release(claim, actor_of(request)):
            raise Refused("Only a granted slot that was paid for can be refunded.")
        return "The slot is released and the refund is queued."
