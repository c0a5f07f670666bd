"""The list of pools and a pool's page."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools import lifecycle
from pools.actions import calling_off
from pools.admin import sections
from pools.admin.actions import carry_out
from pools.admin.display import moment, pool_name, time_of
from pools.admin.figures import pool_badge
from pools.admin.forms import CopyForm, PoolForm
from pools.admin.panels import Panel
from pools.books import open_books
from pools.draws.models import Draw
from pools.draws.progress import giveaway_in_numbers
from pools.draws.restoring import risk_of_resuming
from pools.errors import Refused
from pools.events import changing, series
from pools.events.panels import BACK, preview_page, save_change
from pools.fields import DROP
from pools.kinds import past_closing
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.operations import Outcome, operation
from pools.models import Claim, Pool
from pools.models.pools import AWAITS_STOCK
from pools.posts.designs import hints_on_change

# Where a refused save leaves its reason for the form, in `request.META`.
REFUSAL = "dibs.refusal"
NOT_CONFIRMED = "Your changes are still in the form. Saving shows their preview again."
OVERTAKEN = "Someone else saved this pool at the same moment."


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def conditions(self) -> dict[str, Q]:
        now = timezone.now()
        closed = past_closing(now) | Q(sealed=True)
        early, off, drawn = (
            Q(opens_at__gt=now),
            ~Q(called_off_at=None),
            Q(draw__stage=Draw.Stage.DRAWN),
        )
        unclosed = ~closed & ~off
        running = unclosed & ~early & Q(paused=False)
        return {
            "open": running & (Q(remaining__gt=0) | Q(is_draw=True)) & ~AWAITS_STOCK,
            "full": running & Q(remaining=0, capacity__gt=0),
            "empty": running & Q(capacity=0, tickets_issued=0),
            "not_open": unclosed & early,
            "paused": unclosed & Q(paused=True),
            "closed": closed & ~off,
            "being_drawn": Q(is_draw=True) & closed & ~drawn & ~off,
            "drawn": drawn & ~off,
            "called_off": off,
        }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        labels = {name: name.replace("_", " ").capitalize() for name in self.conditions()}
        return list((labels | {"not_open": "Not open yet"}).items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Pool]) -> QuerySet[Pool]:
        return queryset.filter(self.conditions().get(self.value() or "", Q()))


class PoolAdmin(ReadOnlyAdmin[Pool]):
    """`bot/admin/newpool.py` adds the page that makes a pool, since that also posts it."""

    panel_classes: Sequence[type[Panel]] = ()
    form = PoolForm
    change_list_template = "admin/pools/pool/list.html"
    change_form_template = "admin/pools/pool/page.html"
    list_display = ["name", "state", "fill", "waiting", "next_change"]
    list_filter = [StateFilter, "is_draw", "waitlist", "listed"]
    search_fields = ["title", "slug"]
    sortable_by = ["name"]

    class Media:
        css = {
            "all": ["pools/pages.css", "pools/draws.css", "pools/events.css", "pools/answers.css"]
        }
        js = ["pools/pool.js"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("pools.add_pool")

    def has_change_permission(self, request: HttpRequest, obj: Pool | None = None) -> bool:
        return self.has_operate_permission(request)

    # The list

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pool]:
        line = Claim.objects.filter(pool=OuterRef("pk"), state=Claim.State.WAITING)
        length = Subquery(line.values("pool").annotate(count=Count("pk")).values("count"))
        seats = Subquery(line.values("pool").annotate(seats=Sum("party")).values("seats"))
        pools = super().get_queryset(request).select_related("draw")
        return pools.annotate(line_length=Coalesce(length, 0), line_seats=seats)

    @admin.display(description="pool", ordering="title")
    def name(self, pool: Pool) -> SafeString:
        return pool_name(pool)

    def state(self, pool: Pool) -> SafeString:
        return pool_badge(pool)

    @admin.display(description="taken")
    def fill(self, pool: Pool) -> str:
        if pool.is_draw:
            return giveaway_in_numbers(pool)
        return format_html(
            '<span class="slots"><span style="flex-grow: {}"></span>'
            '<span class="is-free" style="flex-grow: {}"></span></span> {}',
            pool.taken,
            pool.remaining,
            f"{pool.taken:,} of {pool.capacity:,}",
        )

    def waiting(self, pool: Any) -> str | None:
        if not pool.line_length:
            return None
        seats = f", for {pool.line_seats:,} seats" if pool.line_seats > pool.line_length else ""
        return f"{pool.line_length:,}{seats}"

    @admin.display(description="schedule")
    def next_change(self, pool: Pool) -> str | None:
        if pool.called_off_at:
            return f"Called off {moment(pool.called_off_at, pool)}"
        if pool.starts_at:
            return f"On {time_of(pool, 'starts_at')}"
        if pool.opens_at and pool.opens_at > timezone.now():
            return f"From {moment(pool.opens_at, pool)}"
        return f"Until {moment(pool.closes_at, pool)}" if pool.closes_at else None

    # The page

    @cached_property
    def panels(self) -> list[Panel]:
        return [panel(self) for panel in self.panel_classes]

    @property
    def parts(self) -> Sequence[object]:
        return [self, *self.panels]

    def get_urls(self) -> list[URLPattern]:
        live = [
            self.route(f"<int:pk>/{p.live}/", p.live_view, p.live) for p in self.panels if p.live
        ]
        own = [route for panel in self.panels for route in panel.routes()]
        return [*live, *own, *super().get_urls()]

    def page_context(self, request: HttpRequest, row: Pool) -> dict[str, Any]:
        # A form with errors has written its values into `row`.
        pool = Pool.objects.get(pk=row.pk)
        page = {**super().page_context(request, pool), "pool": pool, "panels": []}
        for panel in self.panels:
            if (context := panel.context(request, pool)) is not None:
                page |= context
                page["panels"].append(panel)
        return page

    # The form

    def get_fieldsets(self, request: HttpRequest, obj: Pool | None = None) -> Any:
        if not obj:
            return sections.of_a_new_pool(DROP)
        return sections.of(obj, may_change=self.has_change_permission(request))

    def get_readonly_fields(self, request: HttpRequest, obj: Pool | None = None) -> list[Any]:
        return [*sections.AS_TEXT.values(), *(["time_zone"] if obj and obj.called_off_at else [])]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        return type(form.__name__, (form,), {"refusal": request.META.get(REFUSAL)})

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """Only the save, under the pool's lock, can tell whether a change is allowed."""
        only_save = {"show_save_and_continue": False, "show_save_and_add_another": False}
        try:
            return super().changeform_view(request, object_id, extra_context=only_save)
        except changing.Unconfirmed as stopped:
            if BACK not in request.POST:
                return preview_page(self, request, int(object_id or 0), stopped.preview)
            request.META[REFUSAL] = ValidationError({NON_FIELD_ERRORS: NOT_CONFIRMED})
        except (Refused, ValidationError) as refusal:
            request.META[REFUSAL] = refusal
        return super().changeform_view(request, object_id, extra_context=only_save)

    def save_model(self, request: HttpRequest, obj: Pool, form: PoolForm, change: bool) -> None:
        if later := bool(obj.series_id and form.cleaned_data["later"]):
            series.lock_from(obj)
        with open_books(obj.pk, actor_of(request)) as books:
            if form.conflicts(books.pool):
                raise ValidationError({NON_FIELD_ERRORS: OVERTAKEN})
            changes = form.changes
            if form.edited.intersection(form.translating):
                changes["translations"] = form.translations_of(books.pool)
        save_change(request, obj, changes, later=later)
        for hint in hints_on_change(obj, form.changed_data):
            messages.warning(request, hint)
        for panel in self.panels:
            panel.after_save(request, obj, form.changed_data)
        if form.edited & {"closes_at", "starts_at"}:
            warn_if_closed(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: Pool) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url("change", obj.pk))

    # Operations

    @operation("Pause", when=lambda pool: not (pool.paused or pool.called_off_at), bulk=True)
    def pause(self, request: HttpRequest, pool: Pool) -> str:
        lifecycle.change_pool(pool, actor_of(request), paused=True)
        return "The pool gives nothing out until you resume it."

    @operation(
        "Resume",
        when=lambda pool: pool.paused and not (pool.called_off_at or risk_of_resuming(pool)),
        bulk=True,
    )
    def resume(self, request: HttpRequest, pool: Pool) -> str:
        lifecycle.change_pool(pool, actor_of(request), paused=False)
        return "The pool is no longer paused."

    @operation(
        "Copy", form=CopyForm, permission="pools.add_pool", template="admin/pools/pool/copy.html"
    )
    def copy(self, request: HttpRequest, pool: Pool, form: CopyForm) -> Outcome:
        made = lifecycle.copy_pool(pool, actor=actor_of(request), **form.cleaned_data)
        self.log_addition(request, made, f"Copied from {pool.slug}.")
        warn_if_closed(request, made)
        text = f"Made {made.slug}, with the same settings and no claims or codes."
        text += " It opens once you have imported its codes." if made.uses_codes else ""
        return Outcome(text, self.url("change", made.pk))

    @operation(
        "Call off",
        warning="The pool shuts for good. Everyone loses what they have in it, even a place in "
        "line or a ticket for the draw, and is told if the bot can write to them. Every "
        "payment is refunded. This cannot be undone.",
        when=lambda pool: not pool.called_off_at,
        danger=True,
    )
    def call_off(self, request: HttpRequest, pool: Pool) -> Outcome:
        return carry_out(request, calling_off.start(pool, actor_of(request)))


def warn_if_closed(request: HttpRequest, pool: Pool) -> None:
    if pool.closing and pool.closing <= timezone.now():
        passed, what = moment(pool.closing, pool), "closing time" if pool.closes_at else "start"
        messages.warning(request, f"The pool is closed: its {what}, {passed}, has passed.")
