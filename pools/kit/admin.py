"""What every admin page of Dibs shares: rows are read here, and changed only by operations."""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from django.contrib import admin
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.db.models import CharField, JSONField, Model, QuerySet, TextField
from django.http import HttpRequest, HttpResponse
from django.utils.functional import cached_property
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools.kit.operations import MAX_ROWS, OperationsAdmin

M = TypeVar("M", bound=Model)

MASK = "••••••"
# Many operators put the prize itself into this text: a link, a password or one code for everybody.
SECRET_SETTINGS = ("win_message",)

TONES = {
    "good": (
        *("granted", "open", "kept", "paid", "sent", "handled", "done", "stock", "reachable"),
        "drawn",
    ),
    "busy": (
        *("held", "offered", "queued", "sending", "in_flight", "running", "assigned", "full"),
        *("entered", "sealing", "sealed", "awarding"),
    ),
    "warn": (
        "applied",
        "owed",
        "waiting",
        "paused",
        "unknown",
        "refund_owed",
        "not_open",
        "unsubscribed",
        "delayed",
    ),
    "bad": ("failed", "banned", "blocked", "not_sent", "called_off"),
}


def actor_of(request: HttpRequest) -> str:
    return f"admin:{request.user.get_username()}"


def may_see_codes(request: HttpRequest) -> bool:
    return request.user.has_perm("pools.reveal_code")


def additions(model: type[Model]) -> QuerySet[LogEntry]:
    """The entries of the admin's history that say who added each row. They are never pruned."""
    kind = ContentType.objects.get_for_model(model)
    return LogEntry.objects.filter(content_type=kind, action_flag=ADDITION)


def added_by(users: Iterable[Any], model: type[Model]) -> list[int]:
    entries = additions(model).filter(user__in=users)
    return [int(pk) for pk in entries.values_list("object_id", flat=True) if pk]


def badge(state: str, label: str = "") -> SafeString:
    """A state as a coloured label. One that is in none of `TONES` is grey."""
    tone = next((tone for tone, states in TONES.items() if state in states), "plain")
    text = label or state.replace("_", " ")
    return format_html('<span class="badge badge-{}">{}</span>', tone, text)


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Stops counting at `MAX_ROWS`. Search and filters reach the rest."""

    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        return self.object_list.order_by().values("pk")[:MAX_ROWS].count()

    @property
    def is_capped(self) -> bool:
        return self.count == MAX_ROWS


class ReadOnlyAdmin(OperationsAdmin[M]):
    """No adding, editing or deleting. The model's change permission allows its operations."""

    change_form_template = "admin/shared/change_form.html"
    change_list_template = "admin/shared/change_list.html"
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ["-pk"]
    # Sorting by a column with no index reads the whole table.
    sortable_by: ClassVar[list[str] | tuple[str, ...] | None] = ()

    class Media:
        css = {"all": ["pools/shared.css"]}
        js = ["pools/shared.js"]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django lets a URL filter on any column, and `?value__startswith=` spells out a code."""
        free_text = {
            field.name
            for field in self.opts.concrete_fields
            if isinstance(field, CharField | TextField | JSONField)
            and not field.choices
            and field.name not in self.list_filter
        }
        if lookup.partition("__")[0] in free_text and not (request and may_see_codes(request)):
            return False
        return super().lookup_allowed(lookup, value, request)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = kwargs.get("obj")
        if not (may_see_codes(request) or self.has_change_permission(request, row)):
            for name in SECRET_SETTINGS:
                if getattr(row, name, ""):
                    setattr(row, name, MASK)
        return super().render_change_form(request, context, *args, **kwargs)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    @admin.display(description="state")
    def state_badge(self, obj: Any) -> SafeString:
        return badge(obj.state, obj.get_state_display())
