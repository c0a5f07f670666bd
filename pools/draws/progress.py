"""How far a giveaway has come, in words for its operator."""

from collections.abc import Collection

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from pools.draws import restoring, results, sealing
from pools.draws.models import Draw, Pick
from pools.draws.results import Fate, Stage
from pools.models import Claim, Pool

DELAYS = {
    Draw.Obstacle.BEACON: "No relay has given a valid round yet.",
    Draw.Obstacle.MEMBERSHIP: "A would-be winner's membership could not be checked.",
    Draw.Obstacle.PERSON: "Telegram cannot find a would-be winner, who has a day to open the bot.",
    Draw.Obstacle.FAULT: "Its last step failed.",
}


def page_url(pool: Pool) -> str:
    """The address of the draw's own page. Without a PUBLIC_URL this is only the path."""
    return f"{settings.PUBLIC_URL}{reverse('draw', args=[pool.slug])}"


def stage_label(pool: Pool, draw: Draw | None) -> str:
    """A giveaway that is paused or yet to open has the stage `open`, but takes no entries."""
    stage = results.stage_of(pool, draw)
    if stage == Stage.OPEN and pool.shut_because(timezone.now()):
        return "Paused" if pool.paused else "Not open yet"
    is_paused = pool.paused and stage != Stage.CALLED_OFF
    return f"{stage.label}, paused" if is_paused else str(stage.label)


def delay_of(pool: Pool, draw: Draw | None) -> str:
    """Empty unless something holds it up."""
    stage = results.stage_of(pool, draw)
    if stage == Stage.CLOSED:
        return sealing.hindrance(pool)
    if not draw or stage == Stage.CALLED_OFF:
        return ""
    if results.is_held_back(draw):
        return restoring.advice_on_pause(pool)
    if not draw.obstacle:
        return ""
    return f"{DELAYS[Draw.Obstacle(draw.obstacle)]} {draw.error}".strip()


def giveaway_in_numbers(pool: Pool) -> str:
    entries = f"{pool.entries:,} entr{pluralize(pool.entries, 'y,ies')}"
    if pool.taken:
        return f"{entries}, {pool.taken:,} winner{pluralize(pool.taken)}"
    if pool.sealed and not pool.capacity:
        return f"{entries}, no winner"
    return f"{entries} for {pool.capacity:,} prize{pluralize(pool.capacity)}"


def ticket_notes(claims: Collection[Claim]) -> dict[int, str]:
    """A note for each entry, by claim id, that gives its ticket and what became of it."""
    found = results.results_for(claims)
    entries = [claim for claim in claims if claim.pk in found]
    return {claim.pk: f"Ticket #{claim.ticket}{_notes(found[claim.pk])}" for claim in entries}


def _notes(result: results.TicketResult) -> str:
    return f"{f', {result.chances} chances' if result.chances > 1 else ''}{_fate(result)}"


def _fate(result: results.TicketResult) -> str:
    if result.reason:
        return f", passed over: {Pick.Reason(result.reason).label.lower()}"
    if result.prize:
        return f", won place {result.position:,}: {result.prize}"
    if result.reserve:
        return f", reserve {result.reserve:,}"
    return f", {result.fate}" if result.fate in (Fate.WON, Fate.WITHDRAWN) else ""
