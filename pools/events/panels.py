"""An event's page: its time and place, the preview of a change, and its series."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from pools import gateway
from pools.admin.actions import carry_out
from pools.admin.display import moment, page_of
from pools.admin.panels import Panel
from pools.events import changing, recurrence, series
from pools.events.changing import Notice
from pools.events.forms import RepeatForm, SkipForm, UnskipForm
from pools.fields import COPIED
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.kit.operations import operation
from pools.models import Pool

DATES_SHOWN = 6
# The buttons of a preview's page.
CONFIRMED, BACK = "_tell_holders", "_back_to_form"
# A form's own tokens, which the preview's form gets afresh.
TOKENS = ("csrfmiddlewaretoken", "_once")
# These stand in the series' panel.
OF_THE_SERIES = ("skip", "unskip", "use_for_later", "stop_posting", "start_posting")


def preview_page(
    admin: ReadOnlyAdmin[Pool], request: HttpRequest, pk: int, notices: list[Notice]
) -> HttpResponse:
    """It sends the pool's form again, as it was filled in."""
    pool = admin.row_or_404(request, pk)
    sent = [(name, value) for name, values in request.POST.lists() for value in values]
    return admin.render(
        request,
        "admin/pools/pool/revision.html",
        title=f"Change the time or place: {pool}",
        original=pool,
        sent=[(name, value) for name, value in sent if name not in TOKENS],
        notices=shown_notices(notices),
    )


def shown_notices(notices: list[Notice]) -> list[tuple[Notice, str]]:
    """Each with the message that it sends."""
    return [(notice, gateway.bot.picture_of_change(notice.pool)) for notice in notices]


class SeriesPanel(Panel):
    section = "admin/pools/pool/series.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        if not pool.series:
            return None
        own = [self.admin.operations[name] for name in OF_THE_SERIES]
        buttons = self.admin.buttons(request, pool)
        return {
            "series": pool.series,
            "series_rule": recurrence.in_words(pool.series.rule),
            "series_dates": [
                (moment(date.starts_at, pool), date, date.pool and page_of(date.pool))
                for date in series.coming_dates(pool.series, DATES_SHOWN)
            ],
            "series_buttons": [button for button in buttons if button.operation in own],
            "buttons": [button for button in buttons if button.operation not in own],
        }

    @operation(
        "Repeat",
        form=RepeatForm,
        permission="pools.add_pool",
        when=lambda pool: (
            pool.series_id or (pool.is_event and not (pool.called_off_at or pool.uses_codes))
        ),
    )
    def repeat(self, request: HttpRequest, pool: Pool, form: RepeatForm) -> str:
        its = series.repeat(pool, form.chosen_rule(form.first), actor_of(request)).series
        return (
            f"{recurrence.in_words(its.rule)}." if its and its.rule else "No more dates are made."
        )

    @operation(
        "Skip a date",
        warning="A date that is already made is called off: its people are told, and refunded.",
        form=SkipForm,
        when=lambda pool: pool.series_id,
    )
    def skip(self, request: HttpRequest, pool: Pool, form: SkipForm) -> str:
        day = form.cleaned_data["day"]
        call_offs = series.skip(pool, day, actor_of(request))
        reports = [carry_out(request, action).text for action in call_offs]
        return " ".join([f"{day} is skipped.", *reports])

    @operation(
        "Restore a date",
        form=UnskipForm,
        when=lambda pool: pool.series and series.restorable(pool.series),
    )
    def unskip(self, request: HttpRequest, pool: Pool, form: UnskipForm) -> str:
        series.unskip(pool, day := form.cleaned_data["day"], actor_of(request))
        return f"{day} is no longer skipped."

    @operation(
        "Use for later dates",
        warning="All later dates get this one's settings, hours, post, words and doorkeepers, in "
        "place of their own.",
        when=lambda pool: pool.series_id and not pool.called_off_at,
        template="admin/pools/pool/pattern.html",
        context=lambda pool: {
            "notices": pool.series_id and shown_notices(changing.preview(pool, {}, COPIED))
        },
    )
    def use_for_later(self, request: HttpRequest, pool: Pool) -> str:
        changing.use_for_later_dates(pool, actor_of(request), confirmed=CONFIRMED in request.POST)
        return "All later dates are like this one."

    @operation("Stop posting dates", when=lambda pool: pool.series and pool.series.is_posted)
    def stop_posting(self, request: HttpRequest, pool: Pool) -> str:
        series.set_posted(pool, False, actor_of(request))
        return "A date is now posted only if you announce it."

    @operation("Post each date", when=lambda pool: pool.series and not pool.series.is_posted)
    def start_posting(self, request: HttpRequest, pool: Pool) -> str:
        series.set_posted(pool, True, actor_of(request))
        return "Each date is posted where the one before it was."
