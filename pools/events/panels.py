"""An event's part of the pool's page: saving a change after its preview, and its series."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.text import get_text_list

from pools import gateway
from pools.actions import calling_off
from pools.admin.actions import carry_out
from pools.admin.display import page_of, time_of
from pools.admin.panels import Panel
from pools.events import changing, dates, pattern, series, timeslots
from pools.events.changing import DATES_SHOWN, Ask, Preview
from pools.events.forms import (
    HoursForm,
    OfferForm,
    PatternForm,
    RepeatForm,
    SkipForm,
    StopForm,
    TimeSlotsForm,
    UnskipForm,
)
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.operations import operation
from pools.models import Pool

# The buttons of a preview's page.
CONFIRMED, BACK = "_tell_holders", "_back_to_form"
# A form's own tokens, which the preview's form gets afresh.
TOKENS = ("csrfmiddlewaretoken", "_once")
PREVIEWED = "admin/pools/pool/pattern.html"


def save_change(
    request: HttpRequest, pool: Pool, changes: Mapping[str, Any], *, later: bool
) -> None:
    """Save what was edited in the pool's form, and say which dates of a series have got it."""
    ask = Ask.NEVER if CONFIRMED in request.POST else Ask.IF_DATES_CHANGE
    reaches_later = later and bool(changes)
    pool = changing.revise(pool, actor_of(request), changes, later=reaches_later, ask=ask).pool
    if not pool.series_id:
        return
    if changes:
        which = "this and all later dates" if later else "this date alone"
        messages.info(request, f"The change is for {which}.")
    if later and (left := _departures(pool)):
        messages.warning(
            request,
            f"The later dates have not got this one's {left}, which you did not change now. "
            "Press “Use for later dates” to choose what they get.",
        )


def _departures(pool: Pool) -> str:
    parts = pattern.departures(series.series_of(pool), pool)
    return str(get_text_list([f"“{pattern.label(part)}”" for part in parts], "and"))


def preview_page(
    admin: ReadOnlyAdmin[Pool], request: HttpRequest, pk: int, preview: Preview
) -> HttpResponse:
    """It sends the pool's form again, as it was filled in."""
    pool = admin.row_or_404(request, pk)
    sent = [(name, value) for name, values in request.POST.lists() for value in values]
    told = next((each for each in preview.revisions if each.people), None)
    return admin.render(
        request,
        "admin/pools/pool/revision.html",
        title=f"Check the change: {pool}",
        original=pool,
        sent=[(name, value) for name, value in sent if name not in TOKENS],
        preview=preview,
        bubble=told and gateway.bot.picture_of_change(told.pool),
    )


class SeriesPanel(Panel):
    section = "admin/pools/pool/series.html"

    def routes(self) -> list[URLPattern]:
        return [self.admin.route("time-slots/", self.time_slots_view, "time_slots")]

    def time_slots_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perms(["pools.add_pool", "pools.add_lineup"]):
            raise PermissionDenied
        form = TimeSlotsForm(request.POST if request.method == "POST" else None)
        try:
            if form.is_valid():
                lineup = form.create(actor_of(request))
                first = lineup.options.earliest("starts_at")
                self.admin.log_addition(request, first, f"Time slots of {lineup.slug}.")
                count = lineup.options.count()
                messages.success(
                    request, f"{count} time slots can be booked, and more will follow."
                )
                return redirect(page_of(lineup))
        except ValidationError as error:
            for name, errors in error.message_dict.items():
                form.add_error(name if name in form.fields else None, ValidationError(errors))
        template = "admin/pools/pool/time_slots.html"
        return self.admin.render(request, template, title="Add time slots", form=form)

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        if not pool.series:
            return None
        own = [
            member.operation
            for member in vars(SeriesPanel).values()
            if hasattr(member, "operation")
        ]
        buttons = self.admin.buttons(request, pool)
        return {
            "series": pool.series,
            "series_link": (prefix := gateway.bot.link_prefix())
            and prefix + (pool.series.lineup or pool.series).slug,
            "series_rule": dates.rule_in_words(pool.series),
            "series_dates": [
                (
                    time_of(each.as_pool(), pool.kind.date_field),
                    each,
                    each.pool and page_of(each.pool),
                )
                for each in dates.listed(pool.series, DATES_SHOWN)
            ],
            "departures": _departures(pool),
            "series_buttons": [button for button in buttons if button.operation in own],
            "buttons": [button for button in buttons if button.operation not in own],
        }

    @operation(
        "Use for later dates",
        form=PatternForm,
        when=lambda pool: pool.series_id and not pool.called_off_at,
        template=PREVIEWED,
    )
    def use_for_later(self, request: HttpRequest, pool: Pool, form: PatternForm) -> str:
        form.act(actor_of(request))
        labels: list[Any] = [f"“{pattern.label(part)}”" for part in form.cleaned_data["parts"]]
        return f"All later dates have this one's {get_text_list(labels, 'and')}."

    @operation(
        "Repeat",
        form=RepeatForm,
        permission="pools.add_pool",
        when=lambda pool: (
            pool.series_id or (pool.kind.date and not (pool.called_off_at or pool.uses_codes))
        ),
        template=PREVIEWED,
    )
    def repeat(self, request: HttpRequest, pool: Pool, form: RepeatForm) -> str:
        return f"{dates.rule_in_words(series.series_of(form.act(actor_of(request))))}."

    @operation(
        "Change the hours",
        form=HoursForm,
        permission="pools.add_pool",
        when=lambda pool: pool.series and pool.series.lineup_id and not pool.all_day,
        template=PREVIEWED,
    )
    def change_hours(self, request: HttpRequest, pool: Pool, form: HoursForm) -> str:
        form.act(actor_of(request))
        return f"{dates.rule_in_words(series.series_of(pool))}. The time slots that are made stay."

    @operation(
        "Offer as time slots",
        form=OfferForm,
        permission="pools.add_pool",
        when=lambda pool: pool.series_id and pool.is_event,
    )
    def offer_slots(self, request: HttpRequest, pool: Pool, form: OfferForm) -> str:
        lineup = timeslots.offer(pool, form.cleaned_data["slug"], actor_of(request), **form.terms)
        return timeslots.report(lineup)

    @operation(
        "Skip a date",
        warning="A date that is already made is called off: its people are told, and refunded.",
        form=SkipForm,
        when=lambda pool: pool.series_id,
    )
    def skip(self, request: HttpRequest, pool: Pool, form: SkipForm) -> str:
        chosen, actor = form.cleaned_data["day"], actor_of(request)
        if chosen in form.moved:
            call_offs = [calling_off.start(form.moved[chosen], actor)]
        else:
            call_offs = series.skip(pool, date.fromisoformat(chosen), actor, moved_too=False)
        reports = [carry_out(request, action).text for action in call_offs]
        return " ".join([f"{chosen} is skipped.", *reports])

    @operation(
        "Restore a date",
        form=UnskipForm,
        when=lambda pool: pool.series and series.restorable(pool.series),
    )
    def unskip(self, request: HttpRequest, pool: Pool, form: UnskipForm) -> str:
        series.unskip(pool, day := date.fromisoformat(form.cleaned_data["day"]), actor_of(request))
        return f"{day} is no longer skipped."

    @operation("Stop posting dates", when=lambda pool: pool.series and pool.series.is_posted)
    def stop_posting(self, request: HttpRequest, pool: Pool) -> str:
        series.set_posted(pool, False, actor_of(request))
        return "A date is now posted only if you announce it."

    @operation(
        "Post each date",
        when=lambda pool: pool.series and not (pool.series.is_posted or pool.series.lineup_id),
    )
    def start_posting(self, request: HttpRequest, pool: Pool) -> str:
        series.set_posted(pool, True, actor_of(request))
        return "Each date is posted where the series was last posted."

    @operation(
        "Stop the series",
        warning="No more dates are made. “Repeat” can start the series again.",
        form=StopForm,
        when=lambda pool: pool.series and pool.series.rule,
        danger=True,
    )
    def stop_series(self, request: HttpRequest, pool: Pool, form: StopForm) -> str:
        call_offs = series.stop(pool, actor_of(request), call_off=form.cleaned_data["call_off"])
        for action in call_offs:
            carry_out(request, action)
        made = f"Dates called off: {len(call_offs)}." if call_offs else "Those that are made stay."
        return f"The series is stopped, and no more dates are made. {made}"


class TimeSlotsPanel(Panel):
    """On a lineup's page: the series whose dates it offers, with the buttons of the next one."""

    section = "admin/pools/pool/time_slots_panel.html"
    OPERATIONS = ("change_hours", "offer_slots", "skip", "unskip", "stop_series")

    def context(self, request: HttpRequest, lineup: Any) -> dict[str, Any] | None:
        pools: Any = self.admin.admin_site.get_model_admin(Pool)
        wanted, found = [pools.operations[name] for name in self.OPERATIONS], []
        for its in lineup.series.order_by("pk"):
            buttons = pools.buttons(request, shown := dates.shown_for(its), request.path)
            own = [button for button in buttons if button.operation in wanted]
            found.append((dates.rule_in_words(its), its.days_ahead, page_of(shown), own))
        return {"time_slots": found} if found else None
