from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from msgspec import DecodeError, json

from bot.admin.chats import ids_meant_by, person_link
from bot.beside.ownership import HANDED_ON
from bot.inbox import failed
from bot.models import SeenUpdate
from bot.telegram.updates import KINDS
from pools.errors import Refused
from pools.kit.admin import actor_of, may_see_codes
from pools.kit.history import HistoryAdmin
from pools.kit.operations import operation

NOT_FAILED = "Only a failed update can be run again or dismissed."


class KindFilter(admin.SimpleListFilter):
    """Django's own filter would read the whole table to find its choices."""

    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(kind, kind) for kind in KINDS]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(kind=self.value()) if self.value() in KINDS else queryset


class RedeliveredFilter(admin.SimpleListFilter):
    title = "duplicates"
    parameter_name = "redelivered"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Came more than once")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        # Naming every state leads SQLite to the index, which begins with the state.
        return queryset.filter(redeliveries__gt=0, state__in=SeenUpdate.State.values)


def has_failed(seen: SeenUpdate) -> bool:
    return seen.state == SeenUpdate.State.FAILED


@admin.register(SeenUpdate)
class SeenUpdateAdmin(HistoryAdmin[SeenUpdate]):
    list_display = [
        "number",
        "state_badge",
        "kind",
        "person",
        "outcome",
        "duplicates",
        "received_at",
    ]
    list_filter = ["state", KindFilter, RedeliveredFilter]
    search_fields = ["update_id", "user_id"]
    search_help_text = "An update id, a user id or a @username."

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[SeenUpdate], search_term: str
    ) -> tuple[QuerySet[SeenUpdate], bool]:
        if search_term.strip():
            ids = ids_meant_by(search_term)
            queryset = queryset.filter(Q(update_id__in=ids) | Q(user_id__in=ids))
        return queryset, False

    def get_fields(self, request: HttpRequest, obj: SeenUpdate | None = None) -> Any:
        facts = ["state_badge", "outcome", "person", "kind", "received_at", "duplicates"]
        # A person can paste a code, and a pop-up can repeat it.
        if not may_see_codes(request):
            return [*facts, "withheld"]
        facts += ["answer_given"] if obj and obj.answer else []
        return [*facts, *(["traceback"] if obj and obj.error else []), "content"]

    @admin.display(description="update")
    def number(self, seen: SeenUpdate) -> int:
        return seen.update_id

    def duplicates(self, seen: SeenUpdate) -> int | None:
        return seen.redeliveries or None

    @admin.display(description="from")
    def person(self, seen: SeenUpdate) -> str | None:
        return person_link(seen.user_id)

    @admin.display(description="answer")
    def answer_given(self, seen: SeenUpdate) -> str:
        return _listing(json.format(json.encode(seen.answer)).decode())

    def traceback(self, seen: SeenUpdate) -> str:
        return _listing(seen.error)

    @admin.display(description="payload")
    def content(self, seen: SeenUpdate) -> str:
        return payload_listing(seen.payload)

    @admin.display(description="payload")
    def withheld(self, seen: SeenUpdate) -> str:
        return "Payloads, answers and tracebacks can hold codes, which your account may not see."

    @operation("Run again", when=has_failed, bulk=True)
    def run_again(self, request: HttpRequest, seen: SeenUpdate) -> str:
        if not has_failed(seen):
            raise Refused(NOT_FAILED)
        if not failed.run_again(seen):
            raise Refused("It did not go through this time either. Its page has the error.")
        seen.refresh_from_db()
        if seen.outcome == HANDED_ON:
            return "It is for the other bot: see Forwarded updates."
        if seen.kind not in failed.ANSWERED_ON_THE_SPOT:
            return "It went through."
        done = "It went through, too late for a pop-up"
        if seen.kind == "pre_checkout_query":
            done = "A checkout cannot be approved late, and nothing was charged"
        return f"{done}: {seen.outcome.rpartition('; ')[2]}."

    @operation(
        "Dismiss",
        warning="A dismissed update never takes effect, and its sender gets no answer.",
        when=has_failed,
        danger=True,
        bulk=True,
    )
    def dismiss(self, request: HttpRequest, seen: SeenUpdate) -> str:
        if not failed.dismiss(seen, actor_of(request)):
            raise Refused(NOT_FAILED)
        return "It was dismissed."


def payload_listing(payload: str) -> str:
    try:
        return _listing(json.format(payload))
    except DecodeError:
        return _listing(
            payload
            or "Erased. That of an update for the other bot, or of talk in a group, is never kept."
        )


def _listing(text: str) -> str:
    return format_html('<pre class="listing">{}</pre>', text)
