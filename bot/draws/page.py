"""What a giveaway's page says. No query here grows with the number of entries."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from bot import identity
from bot.draws.texts import page
from bot.posts import texts
from bot.words.values import runs_from_the_right
from bot.words.voice import Voice
from pools.draws import algorithm, progress, quicknet, results
from pools.draws.models import Draw, Pick
from pools.draws.results import Fate, Stage
from pools.errors import Refusal
from pools.models import Claim, Pool

LISTED = 200
MAX_TYPED = 40
# A round is fetched within a few seconds of its time.
LATE_AFTER = timedelta(seconds=15)
RELOAD_SECONDS = 15
# One number among any words or signs, in any script's digits, with or without its thousands marked.
TICKET = re.compile(r"\D*(\d+(?:[\s,.'’٬]\d{3})*)\D*")

LABELS = {
    "entries": page.ENTRIES,
    "prizes": page.PRIZES,
    "removed": page.BANNED,
    "enter": page.ENTER,
    "winners": page.WINNERS,
    "passed_over": page.PASSED_OVER,
    "more": page.MORE,
    "your_ticket": page.YOUR_TICKET,
    "check": page.CHECK,
    "how": page.HOW,
    "how_sealed": page.HOW_SEALED,
    "how_random": page.HOW_RANDOM,
    "how_ordered": page.HOW_ORDERED,
    "limits": page.LIMITS,
    "digest": page.DIGEST,
    "sealed_at": page.SEALED_AT,
    "round": page.ROUND,
    "randomness": page.RANDOMNESS,
    "download": page.DOWNLOAD,
}
FATES = {
    Fate.UNKNOWN: page.UNKNOWN,
    Fate.WITHDRAWN: page.WITHDRAWN,
    Fate.ENTERED: page.ENTERED,
    Fate.WON: page.WON,
    Fate.PASSED_OVER: page.PASSED_OVER,
    Fate.RESERVE: page.RESERVE,
    Fate.CALLED_OFF: texts.CALLED_OFF,
}
REASONS = {
    Pick.Reason.LEFT: page.LEFT_CHAT,
    Pick.Reason.BANNED: page.BANNED,
    Pick.Reason.WON_RECENTLY: page.WON_RECENTLY,
    Pick.Reason.UNCOLLECTED: page.UNCOLLECTED,
    Pick.Reason.DECLINED: page.DECLINED,
    Pick.Reason.TAKEN_AWAY: page.TAKEN_AWAY,
}


def context_of(pool: Pool, language: str, typed: str) -> dict[str, Any]:
    """For `public/draw.html`. `typed` is what the visitor gave as their ticket."""
    voice, draw, now = Voice(language, pool), results.draw_of(pool), timezone.now()
    stage = results.stage_of(pool, draw)
    is_open = not pool.shut_because(now)
    return {
        "language": language,
        "languages": settings.LANGUAGES,
        "direction": "rtl" if runs_from_the_right(language) else "ltr",
        "words": {name: voice.plain(phrase) for name, phrase in LABELS.items()},
        "slug": pool.slug,
        "title": pool.in_language("title", language),
        "description": pool.in_language("description", language),
        "stage": stage.value,
        "status": _status(voice, pool, draw, now),
        "cautions": _cautions(voice, pool, draw),
        "reload": _reload_after(stage, draw, now),
        "entries": voice.show("count", {"count": pool.entries}),
        "prizes": voice.show("count", {"count": draw.prizes if draw else pool.capacity}),
        "removed": draw and draw.removed and voice.show("count", {"count": draw.removed}),
        "link": is_open and identity.deep_link(identity.profile().username, pool.slug),
        "max_typed": MAX_TYPED,
        "lookup": _look_up(voice, pool, typed) if typed.strip() else None,
        "seal": _seal(draw) if draw and draw.digest else None,
        **(_picks(voice, pool, draw) if draw and draw.signature else {}),
    }


def ticket_in(typed: str) -> int | None:
    # A number that is copied from a message can bring invisible marks of direction with it.
    visible = "".join(c for c in typed[: MAX_TYPED + 1] if unicodedata.category(c) != "Cf")
    found = TICKET.fullmatch(visible) if len(typed) <= MAX_TYPED else None
    return int(re.sub(r"\D", "", found[1])) if found else None


def _status(voice: Voice, pool: Pool, draw: Draw | None, now: datetime) -> str:
    if pool.called_off_at:
        return voice.plain(page.CALLED_OFF, time=pool.called_off_at)
    if draw and draw.stage == Stage.DRAWN:
        return voice.plain(page.DRAWN if pool.taken else page.NO_WINNERS)
    if draw and draw.signature:
        return voice.plain(page.AWARDING)
    if draw and (due := results.round_time(draw)):
        return voice.plain(page.DELAYED if now > due + LATE_AFTER else page.SEALED, time=due)
    shut = pool.shut_because(now)
    if shut is Refusal.PAUSED:
        return voice.plain(texts.PAUSED)
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.plain(page.NOT_OPEN, time=pool.opens_at)
    if not shut and not draw and pool.closes_at:
        return voice.plain(page.OPEN, time=pool.closes_at)
    return voice.plain(page.CLOSED)


def _cautions(voice: Voice, pool: Pool, draw: Draw | None) -> list[str]:
    key = (draw and draw.public_key) or settings.DIBS_BEACON_KEY
    cautions = [voice.plain(page.TEST_BEACON)] if key != quicknet.PUBLIC_KEY else []
    return cautions + [voice.plain(page.RESTORED, time=at) for at in progress.restored_at(pool)]


def _reload_after(stage: Draw.Stage, draw: Draw | None, now: datetime) -> int | None:
    """In seconds, for a visitor who waits for the result."""
    if not draw or draw.drawn_at or stage == Stage.CALLED_OFF:
        return None
    return max(int(((results.round_time(draw) or now) - now).total_seconds()), 0) + RELOAD_SECONDS


def _look_up(voice: Voice, pool: Pool, typed: str) -> dict[str, Any]:
    ticket = ticket_in(typed)
    result = results.result_of(pool, ticket or 0)
    is_out = result.fate is Fate.WITHDRAWN
    was_removed = is_out and results.removed(pool).filter(ticket=ticket).exists()
    phrase = page.BANNED if was_removed else FATES[result.fate]
    return {
        "ticket": ticket,
        "fate": result.fate.value,
        "text": voice.plain(phrase, place=result.reserve),
        "reason": result.reason and _reason(voice, result.reason),
    }


def _seal(draw: Draw) -> dict[str, Any]:
    is_public = draw.signature and draw.public_key == quicknet.PUBLIC_KEY
    return {
        "digest": draw.digest,
        "at": _to_the_second(draw.sealed_at),
        "round": draw.round,
        "round_at": _to_the_second(results.round_time(draw)),
        "relay": is_public and f"{quicknet.RELAYS[0]}/{quicknet.CHAIN_HASH}/public/{draw.round}",
        "randomness": draw.signature and algorithm.randomness_of(draw.signature),
    }


def _picks(voice: Voice, pool: Pool, draw: Draw) -> dict[str, Any]:
    """They stay after a call-off, so that calling off cannot hide a result."""
    winners, more_winners = _first(draw.picks.filter(Pick.WINNING), "claim__holder")
    passed, more_passed = _first(draw.picks.exclude(reason=""), "claim")
    named = pool.show_winners and not pool.called_off_at
    return {
        "winners": [(p.claim.ticket, _name(p.claim) if named else "") for p in winners],
        "more_winners": more_winners,
        "passed_over": [(p.claim.ticket, _reason(voice, p.reason)) for p in passed],
        "more_passed_over": more_passed,
    }


def _first(picks: QuerySet[Pick], related: str) -> tuple[list[Pick], bool]:
    found = list(picks.prefetch_related(related).order_by("place")[: LISTED + 1])
    return found[:LISTED], len(found) > LISTED


def _name(claim: Claim) -> str:
    """Writing to the bot brings an erased name back, but not onto the page of an earlier entry."""
    erased_at = claim.holder.erased_at
    return "" if erased_at and erased_at >= claim.claimed_at else claim.holder.name


def _reason(voice: Voice, reason: str) -> str:
    return voice.plain(REASONS[Pick.Reason(reason)])


def _to_the_second(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if moment else ""
