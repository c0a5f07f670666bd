"""A pool's counts, with buttons for what the operator may do."""

from collections import Counter
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from bot import buttondata
from bot.draws import posting as draws
from bot.draws.texts import posts as giveaways
from bot.events import series
from bot.events.details import date_label
from bot.guests.names import guests_of, seats_of
from bot.lineups.cards import label_of
from bot.operators import texts as words
from bot.operators.access import may
from bot.posts import texts
from bot.posts.layouts import availability
from bot.telegram.markup import Text
from bot.words.phrases import Form, Phrase
from bot.words.values import Html
from bot.words.voice import Button, Voice, cut
from pools.errors import Refusal
from pools.events import dates
from pools.kinds import not_over
from pools.models import Claim, Event, Lineup, Pool
from pools.receipts.panels import NOT_PAID

MAX_POOLS = 15
MAX_OPTIONS = 30
# The button of this deed has the id of a lineup in place of a pool's.
OPTIONS = "options"


def last_switch(pool: Pool) -> int:
    """The id of the event that last paused or resumed it."""
    switched = Q(reason__contains="paused") | Q(reason__contains="resumed")
    events = pool.events.filter(switched, kind=Event.Kind.CHANGED).order_by("-pk")
    return events.values_list("pk", flat=True).first() or 0


def choice_of_pools(voice: Voice) -> Text:
    """Those that are still on, and then the newest of the others."""
    alone = Pool.objects.filter(lineup=None).order_by("-pk")
    on = list(alone.unclosed()[:MAX_POOLS])
    others = alone.exclude(pk__in=[pool.pk for pool in on])[: MAX_POOLS - len(on)]
    lineups = Lineup.objects.filter(pk__in=Pool.objects.unclosed().values("lineup"))
    buttons = [
        *(
            _button(_label(e.title, e.slug), OPTIONS, e.pk)
            for e in lineups.order_by("-pk")[:MAX_POOLS]
        ),
        *map(pool_button, (*on, *others)),
    ]
    return voice.message(words.WHICH_POOL, buttons) if buttons else voice.message(texts.NO_POOLS)


def pool_button(pool: Pool) -> Button:
    return _button(_label(pool.title, pool.link_name), "counts", pool.pk)


def choice_of_options(voice: Voice, lineup: Lineup, deed: str) -> Text:
    """A lineup's totals, and a button that does the deed for each option that is not over."""
    now, options = timezone.now(), lineup.options.filter(called_off_at=None)
    current = options.filter(not_over(now) | Q(starts_at=None))
    sums = current.aggregate(seats=Sum("capacity", default=0), left=Sum("remaining", default=0))
    buttons = [
        _button(f"{each.taken}/{each.capacity} {label_of(voice, each)}", deed, each.pk, each)
        for each in current.order_by(F("starts_at").asc(nulls_first=True), "pk")[:MAX_OPTIONS]
    ]
    taken = sums["seats"] - sums["left"]
    left = sums["left"] if lineup.remaining is None else min(sums["left"], lineup.remaining)
    title = lineup.in_language("title", voice.language)
    return voice.message(
        words.WHICH_OPTION, buttons, title=title, count=taken, capacity=taken + left
    )


def _button(label: str, deed: str, number: int, pool: Pool | None = None) -> Button:
    drawn_at = [last_switch(pool)] if pool and deed in ("pause", "resume") else []
    data = buttondata.manage(deed, number, *drawn_at)
    return {"text": cut(label, Form.BUTTON.limit), "callback_data": data}


def choice_of_dates(voice: Voice, first: Pool, deed: str) -> Text:
    """For a command that names a series while one date is going on and the next is ahead."""
    current = series.current_dates(list(dates.coming(first.series_id or 0)))
    buttons = [_button(date_label(voice, date), deed, date.pk, date) for date in current]
    return voice.message(words.WHICH_DATE, buttons, title=series.title_of_series(voice, first))


def _label(title: str, name: str) -> str:
    """The dates of a series share their title, and the short name tells them apart."""
    return name if title == name else f"{cut(title, 24)} ({name})"


def _figures(voice: Voice, pool: Pool) -> Html:
    if pool.is_draw:
        state, entries = _state(voice, pool), voice.line(giveaways.ENTRIES, count=pool.entries)
        prizes = voice.line(
            words.PRIZES, availability=state, count=pool.taken, capacity=pool.capacity
        )
        return Html(f"{prizes.source}\n{entries.source}")
    people = Counter(dict(pool.claims.values_list("state").annotate(Sum("party"))))
    return voice.line(
        words.COUNTS,
        availability=_state(voice, pool),
        count=pool.taken,
        capacity=pool.capacity,
        granted=people[Claim.State.GRANTED],
        pending=sum(people[state] for state in Claim.TIMED),
        waiting=people[Claim.State.WAITING],
    )


def counts(voice: Voice, pool: Pool, user: User) -> Text:
    lines = [_figures(voice, pool)]
    if seats := seats_of(guests_of(pool).exclude(checked_in_at=None)):
        lines.append(voice.line(words.LET_IN, count=seats))
    buttons = [
        voice.button(label, buttondata.manage(deed, pool.pk, *numbers), **values)
        for deed, label, numbers, values in _deeds(pool)
        if may(user, deed)
    ]
    return voice.join([Html("\n".join(line.source for line in lines))], buttons)


def applications(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(state=Claim.State.APPLIED)


def unpaid(pool: Pool) -> QuerySet[Claim]:
    return pool.claims.filter(NOT_PAID).exclude(price="")


def _deeds(pool: Pool) -> Iterator[tuple[str, Phrase, list[int], dict[str, int]]]:
    """What can be done with the pool as it stands: each deed, its label and what goes with them."""
    yield "counts", words.REFRESH_BUTTON, [], {}
    yield "guests", words.WINNERS_BUTTON if pool.is_draw else words.GUESTS_BUTTON, [], {}
    if pool.called_off_at:
        return
    if count := applications(pool).count():
        yield "applicants", words.APPLICANTS_BUTTON, [], {"count": count}
    if count := unpaid(pool).count():
        yield "payers", words.PAYERS_BUTTON, [], {"count": count}
    if pool.is_draw and not pool.sealed:
        yield "draw", words.DRAW_BUTTON, [], {}
    if not (pool.uses_codes or pool.prizes or pool.sealed):
        yield "capacity", words.CAPACITY_BUTTON, [], {}
    if pool.taken:
        yield "tell", words.TELL_WINNERS_BUTTON if pool.is_draw else words.TELL_BUTTON, [], {}
    deed, label = ("resume", words.RESUME_BUTTON) if pool.paused else ("pause", words.PAUSE_BUTTON)
    yield deed, label, [last_switch(pool)], {}


def _state(voice: Voice, pool: Pool) -> Html:
    shut = pool.shut_because(timezone.now())
    state = (
        draws.availability(voice, pool) if pool.is_draw and not shut else availability(voice, pool)
    )
    if pool.paused and shut in (Refusal.NOT_OPEN, Refusal.CLOSED):
        return Html(f"{state.source}\n{voice.line(texts.PAUSED).source}")
    return state
