from dataclasses import replace
from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.safestring import SafeString

from pools import operating
from pools.admin.claims import end_many
from pools.admin.display import link_to, moment, name_of
from pools.admin.search import FoundByPerson
from pools.errors import Refused
from pools.kit.admin import actor_of, badge
from pools.kit.operations import Outcome, operation
from pools.models import Claim, LongAction, Payment
from pools.payments.charges import STARS

NOT_KEPT = "Only a payment that is kept can be refunded."


def money(amount: int, currency: str) -> str:
    return f"{amount:,} {'★' if currency == STARS else currency}"


@admin.register(Payment)
class PaymentAdmin(FoundByPerson[Payment]):
    change_list_template = "admin/pools/payment/totals.html"
    list_display = ["id", "person", "state_badge", "sum", "in_pool", "paid"]
    list_filter = ["state", "pool"]
    fields = ["person", "state_badge", "sum", "in_pool", "claim", "paid", "refunded", "charge_id"]
    search_help_text = "A charge id, or the payer's Telegram id, username or name."

    class Media:
        css = {"all": ["pools/pages.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Payment]:
        return super().get_queryset(request).prefetch_related("pool", "holder")

    def matching(self, term: str, request: HttpRequest) -> Q:
        return super().matching(term, request) | Q(charge_id=term)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changelist_view(request, *args, **kwargs)
        page = response.context_data if isinstance(response, TemplateResponse) else None
        if page and "cl" in page:
            groups = page["cl"].queryset.order_by("state", "currency").values("state", "currency")
            page["totals"] = [
                {
                    "state": badge(group["state"], Payment.State(group["state"]).label),
                    "sum": money(group["sum"], group["currency"]),
                    "count": group["count"],
                }
                for group in groups.annotate(sum=Sum("amount"), count=Count("pk"))
            ]
        return response

    def title_of(self, row: Payment) -> str:
        return f"{self.sum(row)} from {name_of(row.holder)}"

    def person(self, payment: Payment) -> SafeString | None:
        return link_to(payment.holder)

    @admin.display(description="pool")
    def in_pool(self, payment: Payment) -> str:
        return link_to(payment.pool) or "-"

    @admin.display(description="amount")
    def sum(self, payment: Payment) -> str:
        return money(payment.amount, payment.currency)

    def paid(self, payment: Payment) -> str | None:
        return moment(payment.paid_at, payment.pool)

    def refunded(self, payment: Payment) -> str:
        return moment(payment.refunded_at, payment.pool) or "-"

    @operation(
        "Refund",
        warning="The buyer gets the Stars back and loses the slot.",
        when=lambda payment: payment.state == Payment.State.KEPT,
        danger=True,
        bulk=True,
        together="refund_all",
    )
    def refund(self, request: HttpRequest, payment: Payment) -> str:
        if not payment.claim or not operating.release(payment.claim, actor_of(request)):
            raise Refused(NOT_KEPT)
        return "The slot is released and the refund is queued."

    def refund_all(self, request: HttpRequest, payments: list[Payment]) -> Outcome:
        kept = [payment for payment in payments if payment.state == Payment.State.KEPT]
        claims = list(Claim.objects.filter(pk__in=[payment.claim_id for payment in kept]))
        outcome = end_many(request, LongAction.Kind.REFUND, claims, len(payments), NOT_KEPT)
        return replace(outcome, rows=kept)
