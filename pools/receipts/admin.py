from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from pools.admin.display import link_to, moment, name_of
from pools.admin.search import FoundByPerson
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.receipts import confirming
from pools.receipts.models import Receipt
from pools.receipts.totals import total_of


@admin.register(Receipt)
class ReceiptAdmin(FoundByPerson[Receipt]):
    section = "Slots"
    change_list_template = "admin/pools/receipt/list.html"
    list_display = ["id", "person", "price", "state_badge", "in_pool", "reference", "received"]
    fields = [
        "person",
        "price",
        "state_badge",
        "in_pool",
        "for_claim",
        "reference",
        "received",
        "repaid",
    ]
    list_filter = ["state", "pool"]
    search_help_text = "A reference, a Telegram id, a username or a name."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Receipt]:
        return super().get_queryset(request).prefetch_related("pool", "holder")

    def matching(self, term: str, request: HttpRequest) -> Q:
        as_banks_space_it = "".join(term.upper().split())
        return super().matching(term, request) | Q(reference__in=[term, as_banks_space_it])

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changelist_view(request, *args, **kwargs)
        context = getattr(response, "context_data", None) or {}
        if listed := context.get("cl"):
            by_state = ((s.label, listed.queryset.filter(state=s)) for s in Receipt.State)
            context["totals"] = [(label, total_of(rows)) for label, rows in by_state]
        return response

    def title_of(self, row: Receipt) -> str:
        return f"{row.price or 'The confirmation'} from {name_of(row.holder)} for {row.pool}"

    def person(self, receipt: Receipt) -> SafeString | None:
        return link_to(receipt.holder)

    @admin.display(description="pool")
    def in_pool(self, receipt: Receipt) -> SafeString | None:
        return link_to(receipt.pool)

    @admin.display(description="claim")
    def for_claim(self, receipt: Receipt) -> SafeString | None:
        return link_to(receipt.claim or receipt.hold)

    def received(self, receipt: Receipt) -> str | None:
        return moment(receipt.received_at, receipt.pool)

    def repaid(self, receipt: Receipt) -> str:
        return moment(receipt.repaid_at, receipt.pool) or "-"

    @operation(
        "Mark repaid",
        warning="Dibs moves no money. Go on only once you have returned it yourself.",
        when=lambda receipt: receipt.state == Receipt.State.OWED,
        bulk=True,
        forecast=lambda request, rows: f"In all: {total_of(rows) or 'nothing'}.",
    )
    def mark_repaid(self, request: HttpRequest, receipt: Receipt) -> str:
        is_new = confirming.mark_repaid(receipt, actor_of(request))
        return "It is marked as repaid." if is_new else "It was marked as repaid already."
