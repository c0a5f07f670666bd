"""What a giveaway's public page says. No query here grows with the number of entries."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Min, QuerySet
from django.urls import reverse
from django.utils import timezone

from bot import identity
from bot.draws.posting import ranked_prizes
from bot.draws.texts import page
from bot.posts import texts
from bot.public.summaries import Summary
from bot.words.phrases import Phrase
from bot.words.voice import Voice
from pools.draws import algorithm, quicknet, restoring, results
from pools.draws.models import Draw, Intervention, Pick
from pools.draws.results import Fate, Stage
from pools.errors import Refusal
from pools.models import Pool

LISTED = 200
MAX_TYPED = 40
# A round is fetched within a few seconds of its time.
LATE_AFTER = timedelta(seconds=15)
RELOAD_SECONDS = 15
# One number among any words or signs, in any script's digits, with or without its thousands marked.
TICKET = re.compile(r"\D*(\d+(?:[\s,.'’٬]\d{3})*)\D*")

LABELS = {
    "next": page.NEXT,
    "untold": page.UNTOLD,
    "unchecked": page.UNCHECKED,
    "interventions": page.INTERVENTIONS,
    "drawn_at": page.DRAWN_AT,
    "winners": page.WINNERS,
    "passed_over": page.PASSED_OVER,
    "more": page.MORE,
    "your_ticket": page.YOUR_TICKET,
    "check": page.CHECK,
    "how": page.HOW,
    "how_sealed": page.HOW_SEALED,
    "how_random": page.HOW_RANDOM,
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
    Fate.CALLED_OFF: page.TICKET_CALLED_OFF,
}
REASONS = {
    Pick.Reason.LEFT: page.LEFT_CHAT,
    Pick.Reason.BANNED: page.BANNED,
    Pick.Reason.WON_RECENTLY: page.WON_RECENTLY,
    Pick.Reason.UNCOLLECTED: page.UNCOLLECTED,
    Pick.Reason.DECLINED: page.DECLINED,
    Pick.Reason.TAKEN_AWAY: page.TAKEN_AWAY,
    Pick.Reason.UNCONFIRMED: page.UNCONFIRMED,
}
ACTS: dict[str, Phrase] = {
    Intervention.Act.PAUSED: page.DID_PAUSE,
    Intervention.Act.RESUMED: page.DID_RESUME,
    Intervention.Act.CALLED_OFF: page.DID_CALL_OFF,
    Intervention.Act.CHATS_DROPPED: page.DID_DROP_CHATS,
    Intervention.Act.CODES_ADDED: page.DID_ADD_CODES,
    Intervention.Act.CODES_REMOVED: page.DID_REMOVE_CODES,
    Intervention.Act.COLLECTED_FOR: page.DID_COLLECT,
    Intervention.Act.NEWS_STOPPED: page.DID_STOP_NEWS,
    Intervention.Act.RULE_ADDED: page.DID_ADD_RULE,
}


def context_of(voice: Voice, pool: Pool, draw: Draw | None) -> dict[str, Any]:
    """The part of `public/draw.html` that is the same for every reader of a language."""
    now = timezone.now()
    stage = results.stage_of(pool, draw)
    figures = _figures(voice, pool, draw)
    if draw and draw.removed:
        figures.append((voice.plain(page.BANNED), voice.show("count", {"count": draw.removed})))
    return {
        "words": {name: voice.plain(phrase) for name, phrase in LABELS.items()},
        "slug": pool.slug,
        "title": pool.in_language("title", voice.language),
        "description": pool.in_language("description", voice.language),
        "stage": stage.value,
        "status": _status(voice, pool, draw, now),
        "cautions": _cautions(voice, pool, draw),
        "reload": _reload_after(stage, draw, now),
        "figures": figures,
        **_way_to_the_bot(voice, pool, draw, now),
        "max_typed": MAX_TYPED,
        "prizes": ranked_prizes(pool),
        "rules": _rules(voice, pool, draw),
        "seal": _seal(draw) if draw and draw.digest else None,
        **(_interventions(voice, draw) if draw else {}),
        **(_picks(voice, pool, draw) if draw and draw.signature else {}),
    }


def summary_of(voice: Voice, pool: Pool) -> Summary:
    """What a giveaway's `/p/` page says of the draw. It names no winner."""
    draw = results.draw_of(pool)
    status = _status(voice, pool, draw, timezone.now())
    link = (voice.plain(page.ABOUT), reverse("draw", args=[pool.slug]))
    return Summary(status, _figures(voice, pool, draw), [link], ranked_prizes(pool))


def _rules(voice: Voice, pool: Pool, draw: Draw | None) -> list[str]:
    """How the random number comes to decide the prizes."""
    rules = [voice.plain(page.HOW_ORDERED_UNEVENLY if pool.invites else page.HOW_ORDERED)]
    if pool.invites:
        rules.append(voice.plain(page.HOW_INVITED, count=pool.invites))
    if pool.prizes:
        rules.append(voice.plain(page.HOW_RANKED))
    if allowed := results.time_to_confirm(pool, draw):
        rules.append(voice.plain(page.HOW_CONFIRMED, duration=allowed))
    return rules


def _figures(voice: Voice, pool: Pool, draw: Draw | None) -> list[tuple[str, str]]:
    counts = {page.ENTRIES: pool.entries, page.PRIZES: draw.prizes if draw else pool.capacity}
    return [(voice.plain(label), voice.show("count", {"count": n})) for label, n in counts.items()]


def _way_to_the_bot(voice: Voice, pool: Pool, draw: Draw | None, now: datetime) -> dict[str, str]:
    """Winners get a link too, so that deleting the post cannot keep them from their prizes."""
    can_enter = not pool.shut_because(now) and not pool.personal_only
    if not can_enter and not (draw and draw.signature and not pool.called_off_at):
        return {}
    link = identity.deep_link(identity.profile().username, pool.link_name)
    return {"link": link, "link_label": voice.plain(page.ENTER if can_enter else page.COLLECT)}


def ticket_in(typed: str) -> int | None:
    # A number that is copied from a message can bring invisible marks of direction with it.
    visible = "".join(c for c in typed[: MAX_TYPED + 1] if unicodedata.category(c) != "Cf")
    found = TICKET.fullmatch(visible) if len(typed) <= MAX_TYPED else None
    return int(re.sub(r"\D", "", found[1])) if found else None


def _status(voice: Voice, pool: Pool, draw: Draw | None, now: datetime) -> str:
    if pool.called_off_at:
        return voice.plain(page.CALLED_OFF, time=pool.called_off_at)
    if draw and pool.paused:
        return voice.plain(page.PAUSED)
    if draw and draw.stage == Stage.DRAWN:
        return voice.plain(page.DRAWN if pool.taken else page.NO_WINNERS)
    if draw and draw.signature:
        return voice.plain(page.AWARDING)
    if draw and (due := results.round_time(draw)):
        return voice.plain(page.DELAYED if now > due + LATE_AFTER else page.SEALED, time=due)
    shut = pool.shut_because(now)
    if shut is Refusal.PAUSED:
        return voice.plain(texts.PAUSED)
    if shut is Refusal.NO_STOCK:
        return voice.plain(texts.NO_STOCK)
    if shut is Refusal.NOT_OPEN and pool.opens_at:
        return voice.plain(page.NOT_OPEN, time=pool.opens_at)
    if not shut and not draw and pool.closes_at:
        return voice.plain(page.OPEN, time=pool.closes_at)
    return voice.plain(page.CLOSED)


def _cautions(voice: Voice, pool: Pool, draw: Draw | None) -> list[str]:
    key = (draw and draw.public_key) or settings.DIBS_BEACON_KEY
    cautions = [voice.plain(page.TEST_BEACON)] if key != quicknet.PUBLIC_KEY else []
    cautions += [voice.plain(page.RESTORED, time=at) for at in restoring.restored_at(pool)]
    if not draw or pool.called_off_at:
        return cautions
    if draw.unfilled:
        cautions.append(voice.plain(page.UNFILLED, count=draw.unfilled))
    asked = results.asked_to_confirm(draw)[:LISTED] if draw.stage == Stage.AWARDING else []
    return cautions + [
        voice.plain(page.CONFIRM, ticket=str(pick.claim.ticket), time=pick.confirm_by)
        for pick in asked
        if pick.confirm_by
    ]


def _interventions(voice: Voice, draw: Draw) -> dict[str, Any]:
    """A list that is cut keeps the first of each act, so that none is buried under others."""
    acts = list(draw.interventions.order_by("pk")[: LISTED + 1])
    if has_more := len(acts) > LISTED:
        firsts = draw.interventions.values("act").annotate(first=Min("pk")).values("first")
        later = draw.interventions.filter(pk__in=firsts, pk__gte=acts.pop().pk)
        acts += later.order_by("pk")
    lines = [
        (each.at, voice.plain(ACTS[each.act], count=each.count or 0, ticket=str(each.ticket)))
        for each in acts
    ]
    return {
        "interventions": [(_to_the_second(at), words) for at, words in lines],
        "more_interventions": has_more,
    }


def _reload_after(stage: Draw.Stage, draw: Draw | None, now: datetime) -> int | None:
    """After how many seconds the page reloads itself, for a reader who waits for the result."""
    if not draw or stage == Stage.CALLED_OFF or draw.drawn_at:
        return None
    return max(int(((results.round_time(draw) or now) - now).total_seconds()), 0) + RELOAD_SECONDS


def look_up(voice: Voice, pool: Pool, draw: Draw | None, ticket: int | None) -> dict[str, Any]:
    """What became of the ticket that a reader has typed."""
    result = results.result_for_a_crowd(pool, draw, ticket or 0)
    is_out = result.fate is Fate.WITHDRAWN
    is_in = not is_out and result.fate not in (Fate.UNKNOWN, Fate.CALLED_OFF)
    was_removed = is_out and results.removed(pool).filter(ticket=ticket).exists()
    phrase = page.BANNED if was_removed else FATES[result.fate]
    return {
        "ticket": ticket,
        "fate": result.fate.value,
        "text": voice.plain(phrase, place=result.reserve),
        "reason": result.reason and _reason(voice, result.reason),
        "prize": _prize(voice, pool, result.position),
        "chances": is_in and pool.invites and voice.plain(page.CHANCES, count=result.chances),
    }


def _seal(draw: Draw) -> dict[str, Any]:
    is_public = draw.signature and draw.public_key == quicknet.PUBLIC_KEY
    return {
        "digest": draw.digest,
        "at": _to_the_second(draw.sealed_at),
        "drawn_at": _to_the_second(draw.drawn_at),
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
    # Whoever a pause, a call-off or a lack of codes keeps from a prize is there for all to see.
    leading = results.leading(draw, LISTED) if draw.stage != Stage.DRAWN or draw.unfilled else []
    won = {pick.claim.ticket for pick in winners}
    return {
        "next": [ticket for ticket in leading if ticket not in won],
        "winners": [
            {
                "ticket": pick.claim.ticket,
                "name": results.name_shown(pick.claim) if named else "",
                "prize": _prize(voice, pool, pick.position),
                "is_unchecked": pick.won_unchecked,
            }
            for pick in winners
        ],
        "more_winners": more_winners,
        "passed_over": [(p.claim.ticket, _reason(voice, p.reason), p.untold) for p in passed],
        "more_passed_over": more_passed,
    }


def _first(picks: QuerySet[Pick], related: str) -> tuple[list[Pick], bool]:
    found = list(picks.prefetch_related(related).order_by("position", "place")[: LISTED + 1])
    return found[:LISTED], len(found) > LISTED


def _prize(voice: Voice, pool: Pool, position: int) -> str:
    name = algorithm.prize_at(pool.prizes, position)
    return name and voice.plain(page.PRIZE, place=position, prize=name)


def _reason(voice: Voice, reason: str) -> str:
    return voice.plain(REASONS[Pick.Reason(reason)])


def _to_the_second(moment: datetime | None) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if moment else ""
