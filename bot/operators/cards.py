"""A pool's counts, with buttons for what the operator may do. Their data is `manage:DEED:POOL`."""

from collections import Counter

from django.contrib.auth.models import User
from django.db.models import Q, Sum
from django.utils import timezone

from bot import buttondata
from bot.draws import posting as draws
from bot.draws.texts import posts as giveaways
from bot.events import series
from bot.guests.names import guests_of, seats_of
from bot.operators import texts as words
from bot.posts import texts
from bot.posts.layouts import availability
from bot.telegram.markup import Text
from bot.words.phrases import Form
from bot.words.values import Html
from bot.words.voice import Voice, cut
from pools.errors import Refusal
from pools.events import dates
from pools.models import Claim, Event, Pool

# The permissions that each deed needs. They are the ones that it needs in the admin.
PERMISSIONS = {
    "counts": ["pools.view_pool"],
    "guests": ["pools.view_pool", "pools.view_claim"],
    "pause": ["pools.change_pool"],
    "resume": ["pools.change_pool"],
}
MAX_POOLS = 15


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
    on = list(Pool.objects.unclosed().order_by("-pk")[:MAX_POOLS])
    others = Pool.objects.exclude(pk__in=[pool.pk for pool in on]).order_by("-pk")
    if not (pools := [*on, *others[: MAX_POOLS - len(on)]]):
        return voice.message(texts.NO_POOLS)
    buttons = [
        {
            "text": cut(_label(pool), Form.BUTTON.limit),
            "callback_data": buttondata.manage("counts", pool.pk),
        }
        for pool in pools
    ]
    return voice.message(words.WHICH_POOL, buttons)


def choice_of_dates(voice: Voice, first: Pool, deed: str) -> Text:
    """For a command that names a series while one date is going on and the next is ahead."""
    buttons = []
    for date in series.current_dates(list(dates.coming(first.series_id or 0))):
        drawn_at = last_switch(date) if deed in ("pause", "resume") else None
        buttons.append(series.choice_of(voice, date, buttondata.manage(deed, date.pk, drawn_at)))
    return voice.message(words.WHICH_DATE, buttons, title=series.title_of_series(voice, first))


def _label(pool: Pool) -> str:
    """The dates of a series share their title, and the short name tells them apart."""
    name = pool.link_name
    return name if pool.title == pool.slug else f"{cut(pool.title, 24)} ({name})"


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
