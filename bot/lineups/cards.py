"""A lineup's card: its options with their times, prices and what is left, a page at a time."""

from collections.abc import Sequence
from datetime import date
from html import escape

from babel.dates import format_skeleton
from django.utils import timezone

from bot import buttondata
from bot.buttondata import PagePress
from bot.claims.prices import price_line
from bot.lineups import texts
from bot.posts.layouts import availability, layout_of
from bot.telegram.markup import Medium, Text
from bot.words.phrases import Form
from bot.words.values import Html, locale_of
from bot.words.voice import Button, Voice, cut
from pools.lineups.options import on_offer
from pools.links.payloads import JOINT
from pools.models import Claim, Holder, Lineup, Pool

# With the longest titles and description, this many fit in one message.
OPTIONS_A_PAGE = 8
DAYS_A_PAGE = 12
DAY_FORMAT = "%Y%m%d"


def label_of(voice: Voice, option: Pool) -> str:
    """The dates of a series share a title, and several may be on one day."""
    title = voice.dated(option.in_language("title", voice.language), option)
    if option.series_id and option.starts_at and not option.all_day:
        return f"{title}, {timezone.localtime(option.starts_at, option.zone):%H:%M}"
    return title


def labels_of(voice: Voice, claims: Sequence[Claim]) -> str:
    return "; ".join(label_of(voice, claim.pool) for claim in claims)


def terms(voice: Voice, lineup: Lineup) -> list[Html]:
    lines = [voice.line(texts.WEEKLY_LIMIT if lineup.weekly else texts.LIMIT, count=lineup.limit)]
    if needs := lineup.needs:
        lines.append(voice.line(texts.NEEDS, other=needs.in_language("title", voice.language)))
    return lines


def card(lineup: Lineup, holder: Holder, press: PagePress, *, is_private: bool) -> Text:
    voice, options = Voice.to(holder), on_offer(lineup)
    title, about = (lineup.in_language(name, voice.language) for name in ("title", "description"))
    lines = terms(voice, lineup)
    if is_private and (own := _own(lineup, holder)):
        lines.append(voice.line(texts.YOURS, other=labels_of(voice, own)))
    parts = [Html(f"<b>{escape(title)}</b>"), *([Html(escape(about))] if about else [])]
    parts.append(Html("\n".join(line.source for line in lines)))

    days = _days(options)
    back = [voice.button(texts.DAYS_BUTTON, buttondata.page(press._replace(day="", page=0)))]
    if not options:
        return voice.join([*parts, voice.line(texts.NOTHING_ON)])
    if not days:
        entries, buttons = _options(voice, options, press._replace(day=""))
    elif chosen := next((day for day in days if day.strftime(DAY_FORMAT) == press.day), None):
        entries, buttons = _options(voice, days[chosen], press)
        buttons += back
    else:
        entries, buttons = [voice.line(texts.PICK_A_DAY)], _day_buttons(voice, days, press)
    return voice.join([*parts, *entries], buttons)


def _own(lineup: Lineup, holder: Holder) -> list[Claim]:
    theirs = holder.claims.filter(pool__lineup=lineup, state__in=Claim.TAKING).order_by("pk")
    return [c for c in theirs.select_related("pool") if not c.pool.is_over(timezone.now())]


def _days(options: Sequence[Pool]) -> dict[date, list[Pool]]:
    """It is empty unless there are so many events that people had better pick a day first."""
    days: dict[date, list[Pool]] = {}
    for option in options:
        if not option.starts_at:
            return {}
        days.setdefault(timezone.localdate(option.starts_at, option.zone), []).append(option)
    return days if len(options) > OPTIONS_A_PAGE and len(days) > 1 else {}


def _options(
    voice: Voice, options: list[Pool], press: PagePress
) -> tuple[list[Html], list[Button]]:
    shown, turning = _page(voice, len(options), OPTIONS_A_PAGE, press)
    entries, buttons = [], []
    for option in options[shown]:
        entry, can_be_had = layout_of(option).listed(voice.about(option), option)
        entries.append(_time_slot(voice.about(option), option) or entry)
        # Someone who switches brings their own seat of a shared capacity.
        if can_be_had or option.remaining:
            tagged = buttondata.claim(f"{option.link_name}{JOINT}{press.source}")
            fits = press.source and len(tagged) <= buttondata.MAX_LENGTH
            data = tagged if fits else buttondata.claim(option.link_name)
            label = cut(label_of(voice, option), Form.BUTTON.limit)
            buttons.append({"text": label, "callback_data": data})
    return entries, [*buttons, *turning]


def _time_slot(voice: Voice, option: Pool) -> Html | None:
    """Under a card that has their title already, the dates of a series go by their starts."""
    is_date = option.series_id and option.lineup and option.title == option.lineup.title
    if not (is_date and option.starts_at) or option.all_day:
        return None
    start = Html(f"<b>{voice.show('time', {'time': option.starts_at})}</b>")
    lines = (start, availability(voice, option), price_line(voice, option))
    return Html("\n".join(line.source for line in lines if line))


def _day_buttons(voice: Voice, days: dict[date, list[Pool]], press: PagePress) -> list[Button]:
    """A day on which everything is taken is left out, unless that would leave none."""
    roomy = [day for day, its in days.items() if any(o.remaining or o.waitlist for o in its)]
    offered = roomy or list(days)
    shown, turning = _page(voice, len(offered), DAYS_A_PAGE, press._replace(day=""))
    buttons: list[Button] = [
        Medium(
            text=format_skeleton("MMMEd", day, locale=locale_of(voice.language)),
            callback_data=buttondata.page(press._replace(day=day.strftime(DAY_FORMAT), page=0)),
        )
        for day in offered[shown]
    ]
    return [*buttons, *turning]


def _page(voice: Voice, count: int, size: int, press: PagePress) -> tuple[slice, list[Button]]:
    """Which are shown, and the buttons to the others. An old button may lead past the end."""
    last = (count - 1) // size
    page = min(press.page, last)
    turns = {texts.EARLIER_BUTTON: page - 1, texts.LATER_BUTTON: page + 1}
    return slice(page * size, (page + 1) * size), [
        voice.button(label, buttondata.page(press._replace(page=other)))
        for label, other in turns.items()
        if 0 <= other <= last
    ]
