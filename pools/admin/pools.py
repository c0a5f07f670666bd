"""The list of pools and a pool's page."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import URLPattern
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from pools import lifecycle
from pools.admin.display import moment, pool_name
from pools.admin.figures import figures_of, pool_badge
from pools.admin.forms import CopyForm, PoolForm
from pools.admin.kinds import WHEN_AND_WHERE, fieldsets_of_kind
from pools.admin.translating import translations_as_text
from pools.books import open_books
from pools.draws.models import Draw
from pools.draws.panels import DrawingAdmin, draw_figures_of
from pools.draws.progress import giveaway_in_numbers
from pools.errors import Refused
from pools.events import changing, series
from pools.events.panels import BACK, CONFIRMED, EventAdmin
from pools.gates.forms import as_lines
from pools.kinds import past_closing
from pools.kit.admin import actor_of
from pools.kit.localtime import on_wall_clock
from pools.kit.operations import Outcome, operation
from pools.models import Claim, Pool
from pools.questions.panels import AnswersAdmin

FOLDED = {
    "Who can claim": ["listed", "personal_only", "required_chat", "join_url", "more_chats"],
    "Questions": ["questions"],
    "Wording": ["description", "win_message"],
    "Languages": ["language", *PoolForm.translating],
}
# What shows a JSON field to someone who may only read it.
AS_TEXT = {
    "more_chats": "more_required_chats",
    "questions": "asked",
    **dict.fromkeys(PoolForm.translating, "versions"),
}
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
            "open": running & (Q(remaining__gt=0) | Q(is_draw=True)),
            "full": running & Q(remaining=0, capacity__gt=0),
            "empty": running & Q(capacity=0, is_draw=False),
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


class PoolAdmin(AnswersAdmin, EventAdmin, DrawingAdmin):
    form = PoolForm
    change_form_template = "admin/pools/pool/page.html"
    list_display = ["name", "state", "fill", "waiting", "next_change"]
    list_filter = [StateFilter, "is_draw", "waitlist", "listed"]
    search_fields = ["title", "slug"]
    sortable_by = ["name"]

    class Media:
        css = {"all": ["pools/pages.css", "pools/draws.css", "pools/events.css"]}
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
            return f"On {moment(pool.starts_at, pool)}"
        if pool.opens_at and pool.opens_at > timezone.now():
            return f"From {self.opens(pool)}"
        return f"Until {self.closes(pool)}" if pool.closes_at else None

    def opens(self, pool: Pool) -> str:
        return moment(pool.opens_at, pool) or "At once"

    def closes(self, pool: Pool) -> str:
        return moment(pool.closing, pool) or "Never"

    def more_required_chats(self, pool: Pool) -> str:
        return as_lines(pool.more_chats)

    def versions(self, pool: Pool) -> SafeString:
        return translations_as_text(pool.translations)

    # The page

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/figures/", self.figures_view, "figures"), *super().get_urls()]

    def figures_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        figures = _figures(request, self.row_or_404(request, pk))
        return render(request, figures["figures_template"], figures)

    def page_context(self, request: HttpRequest, row: Pool) -> dict[str, Any]:
        # A form with errors has written its values into `row`.
        pool = Pool.objects.get(pk=row.pk)
        return {
            **super().page_context(request, pool),
            **_figures(request, pool),
            **self.event_context(request, pool),
            "exports": self.exports_for(request, pool),
            "takes_codes": (pool.uses_codes or not (pool.capacity or pool.sealed))
            and not pool.called_off_at,
        }

    # The form

    def get_fieldsets(self, request: HttpRequest, obj: Pool | None = None) -> Any:
        times = ["opens_at", "closes_at", "time_zone"]
        if obj is None:
            essentials = [
                "is_draw",
                "title",
                "slug",
                *WHEN_AND_WHERE,
                "capacity",
                "uses_codes",
                *times,
            ]
        elif obj.called_off_at or not self.has_change_permission(request):
            essentials = ["title", "opens", "closes", "time_zone"]
        else:
            size = [] if obj.uses_codes else ["capacity"]
            essentials = ["is_draw", "title", *WHEN_AND_WHERE, *size, *times]
        folded = [(name, {"fields": f, "classes": ["collapse"]}) for name, f in FOLDED.items()]
        if obj and not self.has_change_permission(request):
            for _, part in folded:
                part["fields"] = list(
                    dict.fromkeys(AS_TEXT.get(name, name) for name in part["fields"])
                )
        of_kind = fieldsets_of_kind(obj, may_change="is_draw" in essentials)
        parts = [("Settings" if obj else None, {"fields": essentials}), *of_kind, *folded]
        repeats = obj and obj.series_id and "is_draw" in essentials
        return [*parts, ("Series", {"fields": ["later"]})] if repeats else parts

    def get_readonly_fields(self, request: HttpRequest, obj: Pool | None = None) -> list[str]:
        final = ["time_zone"] if obj and obj.called_off_at else []
        of_events = ["starts", "ends", "venue", "reminders", "cancelling_ends"]
        return ["opens", "closes", *of_events, *set(AS_TEXT.values()), *final]

    def get_prepopulated_fields(self, request: HttpRequest, obj: Pool | None = None) -> Any:
        return {} if obj else {"slug": ["title"]}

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
        except changing.Unconfirmed as preview:
            if BACK not in request.POST:
                return self.preview_page(request, int(object_id or 0), preview.notices)
            request.META[REFUSAL] = ValidationError({NON_FIELD_ERRORS: NOT_CONFIRMED})
        except (Refused, ValidationError) as refusal:
            request.META[REFUSAL] = refusal
        return super().changeform_view(request, object_id, extra_context=only_save)

    def save_model(self, request: HttpRequest, obj: Pool, form: PoolForm, change: bool) -> None:
        if change:
            if later := bool(obj.series_id and form.cleaned_data["later"]):
                series.lock_from(obj)
            with open_books(obj.pk, actor_of(request)) as books:
                if form.conflicts(books.pool):
                    raise ValidationError({NON_FIELD_ERRORS: OVERTAKEN})
                changes = form.changes
                if form.edited.intersection(form.translating):
                    changes["translations"] = form.translations_of(books.pool)
            confirmed = CONFIRMED in request.POST
            changing.change(obj, actor_of(request), changes, later=later, confirmed=confirmed)
        else:
            changes = form.changes | {"translations": form.translations_of(obj)}
            made = lifecycle.create_pool(actor=actor_of(request), **changes)
            if made.starts_at:
                rule = form.chosen_rule(on_wall_clock(made.starts_at, made.zone))
                series.repeat(made, rule, actor_of(request))
            obj.pk = made.pk
        if form.edited & {"closes_at", "starts_at"}:
            _warn_if_closed(request, obj)

    def response_post_save_add(self, request: HttpRequest, obj: Pool) -> HttpResponseRedirect:
        needs_codes = obj.uses_codes and self.has_operate_permission(request)
        return HttpResponseRedirect(self.url("import" if needs_codes else "change", obj.pk))

    def response_post_save_change(self, request: HttpRequest, obj: Pool) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url("change", obj.pk))

    # Operations

    @operation("Pause", when=lambda pool: not (pool.paused or pool.called_off_at), bulk=True)
    def pause(self, request: HttpRequest, pool: Pool) -> str:
        lifecycle.change_pool(pool, actor_of(request), paused=True)
        return "The pool gives nothing out until you resume it."

    @operation("Resume", when=lambda pool: pool.paused and not pool.called_off_at, bulk=True)
    def resume(self, request: HttpRequest, pool: Pool) -> str:
        lifecycle.change_pool(pool, actor_of(request), paused=False)
        return "The pool is no longer paused."

    @operation("Copy", form=CopyForm, permission="pools.add_pool")
    def copy(self, request: HttpRequest, pool: Pool, form: CopyForm) -> Outcome:
        made = lifecycle.copy_pool(pool, actor=actor_of(request), **form.cleaned_data)
        self.log_addition(request, made, f"Copied from {pool.slug}.")
        _warn_if_closed(request, made)
        text = f"Made {made.slug}, with the same settings and no claims or codes."
        return Outcome(text, self.url("change", made.pk))


def _figures(request: HttpRequest, pool: Pool) -> dict[str, Any]:
    if pool.is_draw:
        return {"figures_template": "admin/pools/pool/draw.html", **draw_figures_of(request, pool)}
    return {"figures_template": "admin/pools/pool/figures.html", **figures_of(pool)}


def _warn_if_closed(request: HttpRequest, pool: Pool) -> None:
    if pool.closing and pool.closing <= timezone.now():
        passed, what = moment(pool.closing, pool), "closing time" if pool.closes_at else "start"
        messages.warning(request, f"The pool is closed: its {what}, {passed}, has passed.")
