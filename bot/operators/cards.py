"""A pool's counts, with buttons for what the operator may do. Their data is `manage:DEED:POOL`."""

from collections import Counter

from django.contrib.auth.models import User
from django.db.models import F, Q, Sum
from django.utils import timezone

from bot import buttondata
from bot.draws import posting as draws
from bot.draws.texts import posts as giveaways
from bot.events import series
from bot.events.details import date_label
from bot.guests.names import guests_of, seats_of
from bot.lineups.cards import label_of
from bot.operators import texts as words
from bot.posts import texts
from bot.posts.layouts import availability
from bot.telegram.markup import Text
from bot.words.phrases import Form
from bot.words.values import Html
from bot.words.voice import Button, Voice, cut
from pools.errors import Refusal
from pools.events import dates
from pools.kinds import not_over
from pools.models import Claim, Event, Lineup, Pool

# The permissions that each deed needs. They are the ones that it needs in the admin.
PERMISSIONS = {
    "counts": ["pools.view_pool"],
    "guests": ["pools.view_pool", "pools.view_claim"],
    "pause": ["pools.change_pool"],
    "resume": ["pools.change_pool"],
}
MAX_POOLS = 15
MAX_OPTIONS = 30
# The button of this deed has the id of a lineup in place of a pool's.
OPTIONS = "options"


def may(user: User, deed: str) -> bool:
    # In the admin, too, whoever may change a pool may see it.
    changes = deed == "counts" and user.has_perm("pools.change_pool")
    return user.is_staff and (changes or user.has_perms(PERMISSIONS[deed]))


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
        *(_button(_label(e.title, e.link_name), "counts", e.pk) for e in (*on, *others)),
    ]
    return voice.message(words.WHICH_POOL, buttons) if buttons else voice.message(texts.NO_POOLS)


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
    drawn_at = last_switch(pool) if pool and deed in ("pause", "resume") else None
    data = buttondata.manage(deed, number, drawn_at)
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
    buttons = [voice.button(words.REFRESH_BUTTON, buttondata.manage("counts", pool.pk))]
    if may(user, "guests"):
        label = words.WINNERS_BUTTON if pool.is_draw else words.GUESTS_BUTTON
        buttons.append(voice.button(label, buttondata.manage("guests", pool.pk)))
    deed, label = ("resume", words.RESUME_BUTTON) if pool.paused else ("pause", words.PAUSE_BUTTON)
    if may(user, deed) and not pool.called_off_at:
        buttons.append(voice.button(label, buttondata.manage(deed, pool.pk, last_switch(pool))))
    return voice.join([Html("\n".join(line.source for line in lines))], buttons)


def _state(voice: Voice, pool: Pool) -> Html:
    shut = pool.shut_because(timezone.now())
    state = (
        draws.availability(voice, pool) if pool.is_draw and not shut else availability(voice, pool)
    )
    if pool.paused and shut in (Refusal.NOT_OPEN, Refusal.CLOSED):
        return Html(f"{state.source}\n{voice.line(texts.PAUSED).source}")
    return state
