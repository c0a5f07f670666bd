"""What a giveaway says of itself in public, at each stage."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from bot import buttondata
from bot.draws.texts import posts as giveaways
from bot.posts import texts
from bot.telegram import markup
from bot.telegram.markup import units
from bot.words.values import Code, Html, as_html
from bot.words.voice import Button, Voice, cut
from pools.draws import progress, results
from pools.draws.models import Draw
from pools.errors import Refusal
from pools.models import Claim, Pool
from pools.validators import link_flaw

# A draw takes a few seconds. After this long, people are owed a word.
PATIENCE = timedelta(seconds=30)
# What a photo's caption of 1,024 leaves beside the link, line breaks and some description.
ROOM = 1024 - 100 - 10 - 100
# Each name is an entity, and a message takes 100 of them.
MAX_NAMES = 40
MAX_NAME = 32
MAX_TICKETS = 200


def details(voice: Voice, pool: Pool) -> Html:
    """The lines below a post's description."""
    if pool.called_off_at:
        return voice.line(texts.CALLED_OFF)
    draw, now = results.draw_of(pool) if pool.sealed else None, timezone.now()
    lines = [
        voice.line(giveaways.PRIZES, count=draw.prizes if draw else pool.capacity),
        voice.line(giveaways.ENTRIES, count=pool.entries),
    ]
    if not draw and pool.is_unclosed(now):
        shut = [availability(voice, pool)] if pool.shut_because(now) else []
        return _stacked([*lines, *shut, *terms(voice, pool)])
    seal = _seal(voice, draw)
    count = results.winners(pool).count() if draw and draw.drawn_at else 0
    # With nobody holding a prize, one may yet be on its way to a reserve.
    if not (count or (draw and draw.stage == Draw.Stage.DRAWN)):
        phrase = giveaways.DELAYED if _is_late(pool, draw, now) else giveaways.UNDER_WAY
        return _stacked([*lines, voice.line(phrase), *_to_winners(voice, pool), *seal])
    if not count:
        return _stacked([*lines, voice.line(giveaways.NO_WINNERS), *seal])
    lines += [Html(""), voice.line(giveaways.WINNERS)]
    below = [Html(""), _collecting(voice, pool), *seal]
    longest = _stacked([*lines, voice.line(giveaways.MORE_WINNERS, count=count), *below])
    room = ROOM - _length(longest.source) - _length(voice.show("title", {}))
    return _stacked([*lines, *_winners(voice, pool, count, room), *below])


def terms(voice: Voice, pool: Pool) -> list[Html]:
    """What people must know when they enter."""
    lines = [voice.line(giveaways.CLOSES, time=pool.closes_at)] if pool.closes_at else []
    if days := pool.exclude_winners_days:
        lines.append(voice.line(giveaways.NO_RECENT_WINNERS, duration=timedelta(days=days)))
    return [*lines, *_to_winners(voice, pool)]


def availability(voice: Voice, pool: Pool) -> Html:
    """One line, for a giveaway that has not closed."""
    shut = pool.shut_because(timezone.now())
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.line(giveaways.OPENS, time=pool.opens_at)
    if shut is Refusal.PAUSED:
        return voice.line(texts.PAUSED)
    return voice.line(giveaways.CLOSES, time=pool.closes_at) if pool.closes_at else Html("")


def buttons(voice: Voice, pool: Pool) -> list[Button]:
    """Whatever the first one says, a winner who presses it is taken to their prize."""
    if pool.is_unclosed(timezone.now()):
        return [voice.button(giveaways.ENTER_BUTTON, buttondata.claim(pool.slug))]
    page = progress.page_url(pool)
    # Telegram refuses the whole edit for a link that it does not take.
    links = [] if link_flaw(page) else [voice.link(giveaways.PROOF_BUTTON, page)]
    return [voice.button(giveaways.RESULT_BUTTON, buttondata.claim(pool.slug)), *links]


def _to_winners(voice: Voice, pool: Pool) -> list[Html]:
    named = [voice.line(giveaways.NAMES_SHOWN)] if pool.show_winners else []
    return [*named, _collecting(voice, pool)]


def _collecting(voice: Voice, pool: Pool) -> Html:
    if seconds := pool.collect_seconds:
        return voice.line(giveaways.COLLECT_WITHIN, duration=timedelta(seconds=seconds))
    return voice.line(giveaways.COLLECT)


def _seal(voice: Voice, draw: Draw | None) -> list[Html]:
    """It stays in the post, so that anyone can compare it with the proof."""
    if not draw or not (due := results.round_time(draw)):
        return []
    line = voice.line(giveaways.SEAL, round=str(draw.round), time=due, digest=Html(draw.digest))
    return [Html(""), line]


def _is_late(pool: Pool, draw: Draw | None, now: datetime) -> bool:
    due = (draw and results.round_time(draw)) or pool.closes_at
    return bool(due and now > due + PATIENCE)


def _winners(voice: Voice, pool: Pool, count: int, room: int) -> list[Html]:
    """As many as fit, in the drawn order."""
    most, separator = (MAX_NAMES, "\n") if pool.show_winners else (MAX_TICKETS, ", ")
    shown = []
    for claim in results.winners(pool)[:most]:
        entry = _named(voice, claim) if pool.show_winners else str(claim.ticket)
        if (room := room - _length(entry) - len(separator)) < 0:
            break
        shown.append(entry)
    lines = [Html(separator.join(shown))] if shown else []
    more = count - len(shown)
    return [*lines, voice.line(giveaways.MORE_WINNERS, count=more)] if more > 0 else lines


def _named(voice: Voice, claim: Claim) -> str:
    holder = claim.holder
    name = cut(" ".join(holder.name.split()), MAX_NAME)
    if not name or (holder.erased_at and holder.erased_at > claim.claimed_at):
        return str(claim.ticket)
    # As code, a name such as "t.me/scam" does not become a link in the organiser's channel.
    return f"{claim.ticket} – {as_html(Code(name), voice.language)}"


def _stacked(lines: Sequence[Html]) -> Html:
    return Html("\n".join(line.source for line in lines))


def _length(source: str) -> int:
    return units(markup.parse(source).text)
