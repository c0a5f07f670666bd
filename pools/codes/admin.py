from operator import attrgetter
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools import stock
from pools.admin.claims import HIDDEN
from pools.admin.display import link_to, name_of
from pools.admin.search import FoundByPerson, find_people
from pools.errors import Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.operations import ROWS_NAMED, Outcome, operation
from pools.models import Claim, Code, Holder
from pools.revealing import UNSEEN


def _which_codes(request: HttpRequest, codes: QuerySet[Code]) -> str:
    """Only retired codes are named, because showing one that is in use would mark it as seen."""
    retired = codes.filter(state=Code.State.RETIRED)
    values = list(retired.values_list("value", flat=True)[:ROWS_NAMED])
    if not values or not may_see_codes(request):
        return ""
    more = f" and {others:,} more" if (others := retired.count() - len(values)) else ""
    return f"Back into stock: {', '.join(values)}{more}."


def _last_holder(code: Code) -> Holder | None:
    # A replaced code has left its claim, and only the ledger knows who had it.
    events = code.events.all() if code.state == Code.State.RETIRED else []
    record = getattr(code, "claim", None) or max(events, key=attrgetter("pk"), default=None)
    return record.holder if record else None


@admin.register(Code)
class CodeAdmin(FoundByPerson[Code]):
    list_filter = ["state", "pool"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Code]:
        codes = super().get_queryset(request)
        return codes.prefetch_related("pool", "claim__holder", "events__holder")

    def matching(self, term: str, request: HttpRequest) -> Q:
        theirs = Claim.objects.filter(holder__in=find_people(term, request)).values("code")
        if not may_see_codes(request):
            return Q(pk__in=theirs)
        # The search for people has marked the code as seen, unless it was given out since.
        return Q(pk__in=theirs) | Q(pk__in=Code.objects.filter(value=term).exclude(UNSEEN))

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """A filter on the text would show whose a code is without marking it as seen."""
        return not lookup.startswith("value") and super().lookup_allowed(lookup, value, request)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        text = ["text"] if may_see_codes(request) else []
        return ["id", *text, "state_badge", "in_pool", "given_to"]

    def get_fields(self, request: HttpRequest, obj: Code | None = None) -> list[Any]:
        return self.get_list_display(request)[1:]

    @admin.display(description="code")
    def text(self, code: Code) -> str:
        claim = getattr(code, "claim", None)
        # The claim is read after the code, which may have been given or released in between.
        if code.state != Code.State.RETIRED and claim and not (code.seen_at or claim.collected_at):
            return HIDDEN
        return format_html("<code>{}</code>", code.value)

    @admin.display(description="pool")
    def in_pool(self, code: Code) -> SafeString | None:
        if prize := code.prize and code.pool.prizes[code.prize - 1 : code.prize]:
            return format_html("{}, for <bdi>{}</bdi>", link_to(code.pool), prize[0]["name"])
        return link_to(code.pool)

    def given_to(self, code: Code) -> str:
        return link_to(_last_holder(code)) or "-"

    def title_of(self, row: Code) -> str:
        """It leaves out the code's text, which not every operator may see."""
        holder = _last_holder(row)
        return f"The code of {name_of(holder)} in {row.pool}" if holder else f"A code of {row.pool}"

    @operation(
        "Restock",
        warning="Someone may have seen the code. It goes to the next winner, so go on only if you "
        "know that nobody has used it or will.",
        when=lambda code: code.state == Code.State.RETIRED,
        danger=True,
        bulk=True,
        together="restock_all",
        forecast=_which_codes,
    )
    def restock(self, request: HttpRequest, code: Code) -> Outcome:
        return self.restock_all(request, [code])

    def restock_all(self, request: HttpRequest, codes: list[Code]) -> Outcome:
        retired = [code for code in codes if code.state == Code.State.RETIRED]
        restocked = 0
        for pool in {code.pool for code in retired}:
            values = [code.value for code in retired if code.pool_id == pool.pk]
            restocked += stock.restock(pool, values, actor_of(request)).restocked
        if not restocked:
            raise Refused("Only a retired code can be restocked.")
        return Outcome(f"Codes restocked: {restocked:,} of {len(codes):,}.", rows=retired)
