"""What a giveaway says of itself in its post and in /pools, at each stage."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from bot import buttondata
from bot.draws.texts import posts as giveaways
from bot.posts import texts
from bot.posts.layouts import Layout, Room
from bot.telegram import markup
from bot.telegram.markup import units
from bot.words.placeholders import PLACEHOLDERS
from bot.words.values import Code, Html, as_html
from bot.words.voice import Button, Voice, cut
from pools.draws import algorithm, progress, results
from pools.draws.models import Draw
from pools.errors import Refusal
from pools.models import Claim, Pool
from pools.models.pools import MAX_SECONDS
from pools.validators import link_flaw

# A draw takes a few seconds. After this long, the post says that it is delayed.
PATIENCE = timedelta(seconds=30)
MAX_NAMES = 40
MAX_NAME = 32
MAX_TICKETS = 200
# A post's text must leave room for this many winners, and names this many who must open the bot.
FEW = 3


class GiveawayLayout(Layout):
    inviting = giveaways.ENTER_BUTTON

    def applies_to(self, pool: Pool) -> bool:
        return pool.is_draw

    def details(self, voice: Voice, pool: Pool, room: Room) -> Html:
        draw, now = results.draw_of(pool) if pool.sealed else None, timezone.now()
        seal = _seal(voice, draw)
        if pool.called_off_at:
            return stacked([voice.line(texts.CALLED_OFF), *seal])
        lines = _counts(voice, pool, draw, prize_list(voice, pool))
        if not draw and pool.is_unclosed(now):
            shut = [availability(voice, pool)] if pool.shut_because(now) else []
            closes, *rules = terms(voice, pool)
            # A few lines are easier to read together, and many are easier in paragraphs.
            gap = [Html("")] if pool.prizes or pool.invites or pool.required_chats else []
            return stacked([*lines, *shut, closes, *gap, *rules])
        waits = _waits(voice, pool, draw) if draw else []
        if draw and draw.signature and results.winners(pool).exists():
            if draw.stage != Draw.Stage.DRAWN and not waits:
                waits = [voice.line(giveaways.MORE_TO_COME)]
            listed = winners_lines(voice, pool, room)
            lines = _counts(voice, pool, draw)
            return stacked([*lines, *_result(voice, pool, [*listed, *waits]), *seal])
        if draw and draw.stage == Draw.Stage.DRAWN:
            return stacked([*lines, voice.line(giveaways.NO_WINNERS), *seal])
        phrase = giveaways.DELAYED if _is_late(pool, draw, now) else giveaways.UNDER_WAY
        return stacked([*lines, voice.line(phrase), *waits, *_to_winners(voice, pool), *seal])

    def details_to_come(self, voice: Voice, pool: Pool) -> list[Html]:
        longest = {name: PLACEHOLDERS[name].longest for name in ("round", "digest", "time")}
        lines, seal = _counts(voice, pool, None), [Html(""), voice.line(giveaways.SEAL, **longest)]
        ticket, waits = str(pool.entries), [voice.line(giveaways.PAUSED)]
        tickets = ", ".join([ticket] * FEW)
        if pool.required_chats:
            waits.append(voice.line(giveaways.CONFIRM_BY, ticket=tickets, time=longest["time"]))
        named = "\n".join([f"{ticket} – {'N' * MAX_NAME}"] * FEW)
        listed = Html(named if pool.show_winners else tickets)
        more = voice.line(giveaways.MORE_WINNERS, count=pool.capacity)
        prizes = prize_list(voice, pool)
        stages = (
            [
                *prizes,
                *([Html("")] if prizes else []),
                voice.line(giveaways.DELAYED),
                *waits,
                *_to_winners(voice, pool),
            ],
            _result(voice, pool, [*(prizes * FEW)[:FEW], listed, more, *waits]),
        )
        return [stacked([*lines, *stage, *seal]) for stage in stages]

    def buttons(self, voice: Voice, pool: Pool) -> list[Button]:
        """Whatever the first one says, a winner who presses it is taken to their prize."""
        if pool.is_unclosed(timezone.now()):
            return [voice.button(giveaways.ENTER_BUTTON, buttondata.claim(pool.link_name))]
        page = progress.page_url(pool)
        # Telegram refuses the whole edit for a link that it does not take.
        links = [] if link_flaw(page) else [voice.link(giveaways.PROOF_BUTTON, page)]
        return [voice.button(giveaways.RESULT_BUTTON, buttondata.claim(pool.link_name)), *links]

    def listed(self, voice: Voice, pool: Pool) -> tuple[Html, Button | None]:
        when = availability(voice, pool)
        entry = voice.line(giveaways.LISTED, count=pool.capacity, availability=when)
        return entry, voice.button(giveaways.LISTED_BUTTON, buttondata.claim(pool.link_name))


def terms(voice: Voice, pool: Pool) -> list[Html]:
    """What people must know when they enter."""
    lines = [voice.line(giveaways.CLOSES, time=pool.closes_at)] if pool.closes_at else []
    if days := pool.exclude_winners_days:
        lines.append(voice.line(giveaways.NO_RECENT_WINNERS, duration=timedelta(days=days)))
    if pool.invites:
        lines.append(voice.line(giveaways.INVITES, count=pool.invites))
    return [*lines, *_to_winners(voice, pool)]


def prize_list(voice: Voice, pool: Pool) -> list[Html]:
    """A line for each named prize, which begins with the places that get it."""
    return [
        Html(f"{places}. {as_html(name, voice.language)}") for places, name in ranked_prizes(pool)
    ]


def ranked_prizes(pool: Pool) -> list[tuple[str, str]]:
    """The places that get each named prize, and its name."""
    spans = zip(algorithm.spans_of(pool.prizes), pool.prizes, strict=True)
    return [(f"{s[0]}–{s[-1]}" if len(s) > 1 else str(s[0]), prize["name"]) for s, prize in spans]


def availability(voice: Voice, pool: Pool) -> Html:
    """One line, for a giveaway that has not closed."""
    shut = pool.shut_because(timezone.now())
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.line(giveaways.OPENS, time=pool.opens_at)
    if shut is Refusal.NO_STOCK:
        return voice.line(texts.NO_STOCK)
    if shut is Refusal.PAUSED:
        return voice.line(texts.PAUSED)
    return voice.line(giveaways.CLOSES, time=pool.closes_at) if pool.closes_at else Html("")


def _counts(voice: Voice, pool: Pool, draw: Draw | None, prizes: Sequence[Html] = ()) -> list[Html]:
    return [
        voice.line(giveaways.PRIZES, count=draw.prizes if draw else pool.capacity),
        *([*prizes, Html("")] if prizes else []),
        voice.line(giveaways.ENTRIES, count=pool.entries),
    ]


def _result(voice: Voice, pool: Pool, listed: Sequence[Html]) -> list[Html]:
    return [Html(""), voice.line(giveaways.WINNERS), *listed, Html(""), _collecting(voice, pool)]


def _waits(voice: Voice, pool: Pool, draw: Draw) -> list[Html]:
    """The lines that say why prizes are not being given out."""
    lines = [voice.line(giveaways.PAUSED)] if pool.paused else []
    asked = results.asked_to_confirm(draw)[:FEW] if draw.stage == Draw.Stage.AWARDING else []
    if deadlines := {pick.claim.ticket: pick.confirm_by for pick in asked if pick.confirm_by}:
        tickets, first = ", ".join(map(str, deadlines)), min(deadlines.values())
        lines.append(voice.line(giveaways.CONFIRM_BY, ticket=tickets, time=first))
    return lines


def _to_winners(voice: Voice, pool: Pool) -> list[Html]:
    lines = [voice.line(giveaways.NAMES_SHOWN)] if pool.show_winners else []
    if pool.required_chats:
        allowed = timedelta(seconds=algorithm.CONFIRM_SECONDS)
        lines.append(voice.line(giveaways.CONFIRM_RULE, duration=allowed))
    return [*lines, _collecting(voice, pool)]


def _collecting(voice: Voice, pool: Pool) -> Html:
    # A prize does not wait for ever for the answer to a required question.
    if seconds := pool.collect_seconds or (MAX_SECONDS if pool.asks_first else 0):
        return voice.line(giveaways.COLLECT_WITHIN, duration=timedelta(seconds=seconds))
    return voice.line(giveaways.COLLECT)


def _seal(voice: Voice, draw: Draw | None) -> list[Html]:
    """The seal stays in the post, even after a call-off, to be compared with the proof."""
    if not draw or not (due := results.round_time(draw)):
        return []
    line = voice.line(giveaways.SEAL, round=str(draw.round), time=due, digest=Html(draw.digest))
    return [Html(""), line]


def _is_late(pool: Pool, draw: Draw | None, now: datetime) -> bool:
    due = (draw and results.round_time(draw)) or pool.closes_at
    return bool(due and now > due + PATIENCE)


def winners_lines(voice: Voice, pool: Pool, room: Room, *, named: bool = True) -> list[Html]:
    """As many winners as fit, the best prize first, and a line that counts the rest."""
    named = named and pool.show_winners
    # Each name is an entity.
    most = max(min(MAX_NAMES, room.entities), 0) if named else MAX_TICKETS
    separator = "\n" if named or pool.prizes else ", "
    shown, left = [], room.characters
    for claim in results.winners(pool)[:most] if left else ():
        entry = _named(voice, claim) if named else str(claim.ticket)
        if prize := algorithm.prize_at(pool.prizes, claim.pick.position):
            entry = f"{claim.pick.position}. {as_html(prize, voice.language)}: #{entry}"
        if (left := left - _length(entry) - len(separator)) < 0:
            break
        shown.append(entry)
    lines = [Html(separator.join(shown))] if shown else []
    more = results.winners(pool).count() - len(shown)
    return [*lines, voice.line(giveaways.MORE_WINNERS, count=more)] if more > 0 else lines


def _named(voice: Voice, claim: Claim) -> str:
    if not (name := cut(" ".join(results.name_shown(claim).split()), MAX_NAME)):
        return str(claim.ticket)
    # As code, a name such as "t.me/scam" does not become a link in the organiser's channel.
    return f"{claim.ticket} – {as_html(Code(name), voice.language)}"


def stacked(lines: Sequence[Html]) -> Html:
    return Html("\n".join(line.source for line in lines))


def _length(source: str) -> int:
    return units(markup.parse(source, stored=True).text)
