"""What every admin page of Dibs shares: rows are read here, and changed only by operations."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from django import forms
from django.contrib import admin
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.db.models import CharField, JSONField, Model, QuerySet, TextField
from django.http import HttpRequest, HttpResponse
from django.utils.functional import cached_property
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools.kit.operations import MAX_ROWS, Operation, OperationsAdmin
from pools.kit.widgets import withhold_chats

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


def limits_on(request: HttpRequest) -> Any:
    """What `config.console.limits` has found this login to be limited to, or None."""
    return getattr(request, "limits", None)


def within_limits(request: HttpRequest, rows: QuerySet[M]) -> QuerySet[M]:
    limits = limits_on(request)
    return limits.within(rows) if limits else rows


class LimitedFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> Any:
        rows = within_limits(request, field.related_model.objects.order_by("-pk"))
        return [(row.pk, str(row)) for row in rows]

    def has_output(self) -> bool:
        # Django would otherwise ignore the filter for someone who has one pool.
        return True


def badge(state: str, label: str = "") -> SafeString:
    """A state as a coloured label, which is grey if `TONES` does not have the state."""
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
        js = ["pools/shared.js", "pools/fields.js"]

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

    # A limited login gets only its own rows: in lists, in filters and among a form's choices.

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        return within_limits(request, super().get_queryset(request))

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> M | None:
        row = super().get_object(request, *args, **kwargs)
        if row and (limits := limits_on(request)):
            limits.redact(row)
        return row

    def page_context(self, request: HttpRequest, row: M) -> dict[str, Any]:
        # A page may have read its row again.
        if limits := limits_on(request):
            limits.redact(row)
        return super().page_context(request, row)

    def get_list_filter(self, request: HttpRequest) -> Any:
        filters = super().get_list_filter(request)
        if not limits_on(request):
            return filters
        related = [field.name for field in self.opts.fields if field.is_relation]
        return [(each, LimitedFilter) if each in related else each for each in filters]

    def may_run(self, request: HttpRequest, spec: Operation) -> bool:
        if limits := limits_on(request):
            names = [name for name, each in self.operations.items() if each is spec]
            if not any(limits.allows(self.model, name) for name in names):
                return False
        return super().may_run(request, spec)

    def _permitted(self, request: HttpRequest, name: str) -> Operation:
        spec = super()._permitted(request, name)
        if not (limits_on(request) and (whole := spec.form)):
            return spec

        def form(*args: Any, **kwargs: Any) -> forms.Form:
            made = whole(*args, **kwargs)
            withhold_chats(made)
            for field in made.fields.values():
                if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
                    field.queryset = within_limits(request, field.queryset)
            return made

        return replace(spec, form=form)  # type: ignore[arg-type]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = kwargs.get("obj")
        if not (may_see_codes(request) or self.has_change_permission(request, row)):
            for name in SECRET_SETTINGS:
                if getattr(row, name, ""):
                    setattr(row, name, MASK)
        page: Any = super().render_change_form(request, context, *args, **kwargs)
        if row and (limits := limits_on(request)):
            withhold_chats(context["adminform"].form)
            panels = page.context_data.get("panels", [])
            page.context_data["panels"] = [each for each in panels if limits.shows(each, row)]
        return page  # type: ignore[no-any-return]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    @admin.display(description="state")
    def state_badge(self, obj: Any) -> SafeString:
        return badge(obj.state, obj.get_state_display())
