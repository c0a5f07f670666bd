"""What the name of a series means in the bot.

A series has the slug of its first date. Typed, or in a link, that name leads to the next date, or
to the one date that the person can mean. In a button it means the first date, for which the button
was drawn. For time slots it leads to their lineup. A request that could mean two dates keeps the
name, and its handler asks.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from django.utils import timezone

from bot.claims.links import claim_data
from bot.claims.refusing import refusal_text
from bot.events import texts
from bot.events.details import date_label
from bot.requests import Request
from bot.telegram.markup import Text
from bot.turns import Response, Turn
from bot.words.voice import Button, Voice
from pools.admission import refusal_of_everyone
from pools.claiming import Result
from pools.errors import Refusal
from pools.events import dates
from pools.events.models import Series
from pools.links.payloads import JOINT, MAX_PAYLOAD
from pools.models import Claim, Holder, Lineup, Pool

CLAIMING = ("/start", "/claim")
# These are about the sender's own claim.
PERSONAL = ("/cancel", "/pass")
# With these refusals, nobody can have the date.
SHUT = (Refusal.SOLD_OUT, Refusal.CLOSED, Refusal.CALLED_OFF, Refusal.PAUSED, Refusal.NOT_OPEN)
DATES_OFFERED = 6


def lead_to_dates(requests: Sequence[Request], pools: dict[str, Pool]) -> None:
    """Give each request that has a series' name that of its date, and add the date to `pools`."""
    named: dict[Pool, list[Request]] = defaultdict(list)
    for request in requests:
        if (first := pools.get(request.slug)) and _has_name_of_series(request, first):
            named[first].append(request)
    for first, asking in named.items():
        for request, date in zip(asking, _dates_meant(first, asking, requests), strict=True):
            name = date.link_name if isinstance(date, Pool) else (date or first).slug
            tagged = f"{name}{JOINT}{request.source}"
            request.slug = (
                tagged if date and request.source and len(tagged) <= MAX_PAYLOAD else name
            )
            if not isinstance(date, Lineup):
                pools[request.slug] = date or first


def _has_name_of_series(request: Request, pool: Pool) -> bool:
    names = (pool.slug, f"{pool.slug}{JOINT}{request.source}")
    return bool(pool.date_slug) and request.slug in names


def names_a_series(turn: Turn) -> bool:
    """Whether the request has been led to no one date."""
    return bool(turn.pool and _has_name_of_series(turn.request, turn.pool))


def _dates_meant(
    first: Pool, asking: Sequence[Request], batch: Sequence[Request]
) -> list[Pool | Lineup | None]:
    if all(request.is_press for request in asking):
        return [first] * len(asking)
    series = Series.objects.get(dates=first)
    shown, coming = dates.shown_for(series), list(dates.coming(series))
    own = _own_claims(coming, asking)
    sent = Counter(request.user.id for request in batch)

    def meant(request: Request) -> Pool | Lineup | None:
        claims = own[Holder.key_of(request.user.id)]
        if request.is_press:
            return first
        if request.action in CLAIMING:
            # An earlier release led whoever signed up in a channel to their card by this link.
            if any(
                c.pool == first and c.state in Claim.TAKING and not c.collected_at for c in claims
            ):
                return first
            if series.lineup:
                return series.lineup
            # A giveaway that has ended answers with the result of its last draw.
            return shown if coming or series.due_at or first.is_draw else None
        if request.action == "/pass":
            return next((c.pool for c in claims if c.state == Claim.State.GRANTED), shown)
        if request.action == "/cancel":
            theirs = {claim.pool for claim in claims}
            # Another of their requests in this batch may be about to claim the next date.
            if not theirs or sent[request.user.id] > 1:
                theirs.add(shown)
            return theirs.pop() if len(theirs) == 1 else None
        choices = current_dates(coming) or [shown]
        return choices[0] if len(choices) == 1 else None

    return [meant(request) for request in asking]


def _own_claims(coming: list[Pool], asking: Sequence[Request]) -> dict[str, list[Claim]]:
    """By holder's key, the earliest first. A crowd that claims later dates needs no query."""
    has_first = any(date.date_slug for date in coming)
    keys = [Holder.key_of(r.user.id) for r in asking if has_first or r.action in PERSONAL]
    own: dict[str, list[Claim]] = defaultdict(list)
    if keys:
        live = Claim.objects.filter(holder__key__in=keys, pool__in=coming, state__in=Claim.LIVE)
        for claim in live.select_related("holder", "pool").order_by("pool__starts_at"):
            own[claim.holder.key].append(claim)
    return own


def current_dates(coming: Sequence[Pool]) -> list[Pool]:
    """The dates that an operator can mean: those that are going on, and the next."""
    now = timezone.now()
    begun = [date for date in coming if date.starts_at and date.starts_at <= now]
    return [*coming[: len(begun) + 1]]


def choice_of(voice: Voice, date: Pool, data: str) -> Button:
    return {"text": date_label(voice, date), "callback_data": data}


def title_of_series(voice: Voice, pool: Pool) -> str:
    """A date's own title has its day."""
    return dates.shown_for(Series.objects.get(dates=pool)).in_language("title", voice.language)


def refusals_with_dates(
    pool: Pool, turns: Sequence[Turn], results: Sequence[Result]
) -> dict[int, Response]:
    """By holder id, the replies to those who asked for a date that cannot be had.

    A press gets the plain refusal, because its pop-up can hold no buttons.
    """
    refused = [
        (turn, result.refusal)
        for turn, result in zip(turns, results, strict=True)
        if not turn.request.is_press and (result.refusal in SHUT or names_a_series(turn))
    ]
    if not refused:
        return {}
    series = Series.objects.get(dates=pool)
    others = [each for each in dates.coming(series) if each != pool and not each.personal_only]
    has_more = bool(series.due_at) or dates.next_date(series) is not None
    # Most of a crowd is refused in the same words, which are rendered once.
    worded: dict[tuple[object, ...], Text] = {}
    responses = {}
    for turn, refusal in refused:
        if names_a_series(turn) or not refusal:
            title = title_of_series(turn.voice, pool)
            responses[turn.holder.pk] = turn.say(
                f"{pool.slug}: ended", texts.SERIES_ENDED, title=title
            )
            continue
        key = (refusal, turn.holder.reads, turn.request.source, turn.request.party)
        if key not in worded:
            text = refusal_text(turn.voice, pool, refusal)
            worded[key] = _with_dates(turn, text, others, has_more=has_more)
        reply = turn.reply(worded[key].params())
        responses[turn.holder.pk] = Response(f"{pool.slug}: {refusal}", [reply])
    return responses


def _with_dates(turn: Turn, text: Text, others: list[Pool], *, has_more: bool) -> Text:
    voice, now = turn.voice, timezone.now()
    # A personal link's token would lead back to its own date.
    request = replace(turn.request, token="")
    refusals = {date: refusal_of_everyone(date, now) for date in others}
    buttons = [
        choice_of(voice, date, claim_data(date, request.party, request))
        for date, refusal in refusals.items()
        if not refusal
    ]
    if buttons:
        text = voice.extended(text, voice.line(texts.OTHER_DATES))
        return Text(text.text, text.entities, buttons[:DATES_OFFERED])
    if turn.pool and turn.pool.shut_because(now) is Refusal.NOT_OPEN:
        return text
    if openings := [d.opens_at for d in others if d.opens_at and refusals[d] is Refusal.NOT_OPEN]:
        return voice.extended(text, voice.line(texts.NEXT_OPENS, time=min(openings)))
    return text if has_more else voice.extended(text, voice.line(texts.NO_MORE_DATES))
