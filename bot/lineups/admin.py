"""The list of lineups, the page that makes one with its options, and a lineup's own page."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import URLPattern
from django.utils import timezone

from bot import identity
from bot.lineups.forms import (
    MAX_NEW_OPTIONS,
    SETTINGS,
    GatherForm,
    LineupForm,
    NewLineupForm,
    NewOptions,
    RemoveForm,
    show_refusal,
)
from bot.links.panels import qr_code_of
from bot.posts.sharing import LineupPostsPanel
from pools.admin.display import link_to, time_of
from pools.admin.figures import pool_badge
from pools.door import attendance, staff
from pools.door.panels import DoorkeepersForm
from pools.errors import Refused
from pools.events.panels import TimeSlotsPanel
from pools.exports.panels import ExportsPanel
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.operations import operation
from pools.lineups import changing
from pools.lineups.figures import PEOPLE_NAMED, fill_of
from pools.models import Claim, Lineup, Pool
from pools.public.panels import PublicPagePanel

# Other subjects' parts of the page. Each is a `Panel` whose methods take a lineup.
PANELS: list[Any] = [TimeSlotsPanel, LineupPostsPanel, PublicPagePanel, ExportsPanel]
# A refused save leaves its reason for the form under this key of `request.META`.
REFUSAL = "dibs.refusal"
OPTIONS_SHOWN = 50
MORE_ROWS = 3


@admin.register(Lineup)
class LineupAdmin(ReadOnlyAdmin[Lineup]):
    form = LineupForm
    change_form_template = "admin/pools/lineup/page.html"
    list_display = ["__str__", "fill", "limit"]
    search_fields = ["title", "slug"]

    class Media:
        css = {"all": ["pools/pages.css", "pools/lineups.css"]}
        js = ["pools/pool.js"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(["pools.add_lineup", "pools.add_pool"])

    def has_change_permission(self, request: HttpRequest, obj: Lineup | None = None) -> bool:
        return self.has_operate_permission(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Lineup]:
        return super().get_queryset(request).prefetch_related("options")

    @admin.display(description="taken")
    def fill(self, lineup: Lineup) -> str:
        return str(fill_of(lineup))

    @cached_property
    def panels(self) -> list[Any]:
        return [panel(self) for panel in PANELS]

    @property
    def parts(self) -> Sequence[object]:
        return [self, *self.panels]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/figures/", self.figures_view, "figures"),
            self.route("<int:pk>/options/", self.options_view, "options"),
            *(route for panel in self.panels for route in panel.routes()),
            *super().get_urls(),
        ]

    # The page

    def page_context(self, request: HttpRequest, row: Lineup) -> dict[str, Any]:
        # A form with errors has written its values into `row`.
        lineup = Lineup.objects.get(pk=row.pk)
        link = identity.deep_link(identity.profile().username, lineup.slug)
        over = changing.over_the_limit(lineup)
        named = (
            list(over.items())[:PEOPLE_NAMED] if request.user.has_perm("pools.view_claim") else []
        )
        page = super().page_context(request, lineup) | _figures(lineup)
        page |= {
            "link": link,
            "qr_code": qr_code_of(link),
            "needs": link_to(lineup.needs),
            "over_count": len(over),
            "over": [(link_to(holder), claims) for holder, claims in named],
            "keepers": staff.doorkeepers_of(lineup),
            "may_open": staff.lineup_doors_of(request.user).filter(pk=lineup.pk).exists(),
            "may_add_options": self.has_add_permission(request)
            and self.has_change_permission(request),
            "panels": [],
        }
        for panel in self.panels:
            if (context := panel.context(request, lineup)) is not None:
                page |= context
                page["panels"].append(panel)
        return page

    def figures_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        figures = _figures(self.row_or_404(request, pk))
        return render(request, "admin/pools/lineup/figures.html", figures)

    # Its settings

    def get_fieldsets(self, request: HttpRequest, obj: Lineup | None = None) -> Any:
        if not self.has_change_permission(request):
            return [("Settings", {"fields": [name for name in SETTINGS if name != "needs"]})]
        translations = {"fields": list(LineupForm.translating), "classes": ["collapse"]}
        return [("Settings", {"fields": SETTINGS}), ("Other languages", translations)]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        return type(form.__name__, (form,), {"refusal": request.META.get(REFUSAL)})

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        only_save = {"show_save_and_continue": False, "show_save_and_add_another": False}
        try:
            return super().changeform_view(request, object_id, extra_context=only_save)
        except (Refused, ValidationError) as refusal:
            request.META[REFUSAL] = refusal
        return super().changeform_view(request, object_id, extra_context=only_save)

    def save_model(self, request: HttpRequest, obj: Lineup, form: LineupForm, change: bool) -> None:
        changing.change_lineup(obj, actor_of(request), **form.changes())

    def response_post_save_change(self, request: HttpRequest, obj: Lineup) -> HttpResponseRedirect:
        return HttpResponseRedirect(self.url("change", obj.pk))

    # Its options

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.options_view(request, None)

    def options_view(self, request: HttpRequest, pk: int | None) -> HttpResponse:
        """Makes a lineup with its options, or adds options to the lineup with this id."""
        lineup = None if pk is None else self.row_or_404(request, pk)
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            raise PermissionDenied
        given = request.POST.copy() if request.method == "POST" else None
        wants_rows = bool(given and "more" in given)
        if given and wants_rows:
            rows = NewOptions(given).total_form_count() + MORE_ROWS
            given["form-TOTAL_FORMS"] = str(min(rows, MAX_NEW_OPTIONS))
        form = None if lineup else NewLineupForm(given)
        gather, options = GatherForm(given), NewOptions(given)
        valid = [each.is_valid() for each in (form, gather, options) if each is not None]
        if (
            all(valid)
            and not wants_rows
            and (saved := self._save(request, lineup, form, gather, options))
        ):
            return redirect(self.url("change", saved.pk))
        return self.render(
            request,
            "admin/pools/lineup/options.html",
            title=f"Add options: {lineup}" if lineup else "New lineup",
            original=lineup,
            form=form,
            gather=gather,
            options=options,
            was_refused=given is not None and not wants_rows,
        )

    def _save(
        self, request: HttpRequest, lineup: Any, form: Any, gather: GatherForm, options: Any
    ) -> Lineup | None:
        """Saves everything, or nothing. A refusal is shown on the form that it is about."""
        actor, zone = actor_of(request), gather.cleaned_data["time_zone"]
        filled = [option for option in options if option.has_changed()]
        pools = list(gather.cleaned_data["existing"])
        at_fault: forms.BaseForm = form or gather
        try:
            with transaction.atomic():
                if not (filled or pools):
                    raise Refused("Fill in an option, or tick a pool that you have made already.")
                for at_fault in filled:
                    pools.append(at_fault.create(lineup or form.instance, zone, actor))  # type: ignore[attr-defined]
                at_fault = form or gather
                if lineup:
                    lineup = changing.change_lineup(lineup, actor, add=pools)
                else:
                    slug = form.cleaned_data["slug"]
                    lineup = changing.create_lineup(slug, actor, pools, **form.changes())
        except (Refused, ValidationError) as refusal:
            show_refusal(at_fault, refusal)
            return None
        done = f"Options added: {', '.join(pool.slug for pool in pools)}."
        (self.log_addition if form else self.log_change)(request, lineup, done)
        messages.success(request, done)
        saved: Lineup = lineup
        return saved

    @operation(
        "Remove options",
        warning="They become pools of their own, and everybody keeps their slots. The limit and "
        "the shared capacity no longer count them.",
        form=RemoveForm,
    )
    def remove_options(self, request: HttpRequest, lineup: Lineup, form: RemoveForm) -> str:
        leaving = list(form.cleaned_data["options"])
        changing.change_lineup(lineup, actor_of(request), remove=leaving)
        return f"Options removed: {', '.join(pool.slug for pool in leaving)}."

    @operation("Choose doorkeepers", form=DoorkeepersForm)
    def choose_doorkeepers(
        self, request: HttpRequest, lineup: Lineup, form: DoorkeepersForm
    ) -> str:
        return form.save(actor_of(request))


def _figures(lineup: Lineup) -> dict[str, Any]:
    now = timezone.now()
    options = list(lineup.options.order_by("starts_at", "pk"))
    # Time slots gather many dates, so those that are over go to the end of the list.
    options.sort(key=lambda pool: bool(pool.called_off_at) or pool.is_over(now))
    line = Claim.objects.filter(pool__lineup=lineup, state=Claim.State.WAITING)
    waiting = dict(line.values_list("pool").annotate(Count("pk")).order_by())

    def row(pool: Pool) -> dict[str, Any]:
        starts, state = time_of(pool, "starts_at"), pool_badge(pool, now)
        return {"pool": pool, "starts": starts, "state": state, "waiting": waiting.get(pool.pk)}

    return {
        "lineup": lineup,
        "fill": fill_of(lineup, options),
        "rows": [row(pool) for pool in options[:OPTIONS_SHOWN]],
        "not_shown": len(options[OPTIONS_SHOWN:]),
        "came": attendance.count_of(lineup),
    }
