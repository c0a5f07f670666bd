"""Taking draws through their stages.

Every step reads the stage again under the pool's lock before it writes, so any number of workers
may take the same step, and one that dies loses only its time.
"""

import time
from datetime import timedelta

from django.utils import timezone

from pools.actions.running import REST_SECONDS, SPELL_SECONDS
from pools.books import open_books
from pools.draws import awarding, beacon, quicknet, sealing
from pools.draws.awarding import Waiting
from pools.draws.models import Draw
from pools.kit import jobs

Stage = Draw.Stage
# It only spares other workers the same work, so it may run out at any time.
LEASE = timedelta(seconds=8)
SOONEST_RETRY, LATEST_RETRY = timedelta(seconds=1), timedelta(seconds=60)


@jobs.chore("draws", every=1)
def advance_all() -> None:
    try:
        jobs.for_each("pool", sealing.awaiting_seal(), sealing.close_if_due)
    finally:
        due = Draw.objects.filter(due_at__lte=timezone.now(), pool__called_off_at=None)
        draws = due.select_related("pool").order_by("due_at")
        jobs.for_each("draw", [draw for draw in draws if not is_held_back(draw)], _work_a_while)


def is_held_back(draw: Draw) -> bool:
    """A pause holds back the seal and the prizes, but never the order of a sealed draw."""
    return draw.pool.paused and draw.stage in (Stage.SEALING, Stage.AWARDING)


def _work_a_while(draw: Draw) -> None:
    lease = timezone.now() + LEASE
    if not Draw.objects.filter(pk=draw.pk, due_at=draw.due_at).update(due_at=lease):
        return
    until = time.monotonic() + SPELL_SECONDS
    try:
        while step(draw.pk):
            if time.monotonic() > until or jobs.stopping.wait(REST_SECONDS):
                break
    except Waiting as waiting:
        _put_off(draw, waiting.obstacle, str(waiting))
    except Exception as error:
        if not jobs.is_passing(error):
            _put_off(draw, Draw.Obstacle.FAULT, jobs.cause_of(error))
        raise
    else:
        Draw.objects.filter(pk=draw.pk, due_at=lease).update(due_at=timezone.now())


def step(draw_id: int) -> bool:
    """False if there was nothing to do for now."""
    draw = Draw.objects.select_related("pool").get(pk=draw_id)
    if draw.pool.called_off_at or is_held_back(draw):
        return False
    if draw.stage == Stage.SEALING:
        sealing.seal(draw)
    elif draw.stage == Stage.SEALED:
        assert draw.round
        if timezone.now() < quicknet.time_of(draw.round):
            return False
        try:
            signature = beacon.fetch(draw.round, draw.public_key)
        except beacon.Unavailable as error:
            raise Waiting(Draw.Obstacle.BEACON, str(error)) from None
        awarding.rank(draw, signature)
    elif draw.stage == Stage.AWARDING:
        awarding.award_some(draw)
    elif not _tidy(draw):
        return False
    if draw.obstacle:
        _clear_obstacle(draw)
    return True


def _tidy(draw: Draw) -> bool:
    with open_books(draw.pool_id, "draw") as books:
        awarding.mark_some_losers(books)
        done = Draw.objects.filter(pk=draw.pk, stage=Stage.DRAWN, marked=books.pool.tickets_issued)
        return not done.update(due_at=None, obstacle="", obstacle_since=None, error="")


def _clear_obstacle(draw: Draw) -> None:
    Draw.objects.filter(pk=draw.pk).update(obstacle="", obstacle_since=None, error="")


def _put_off(draw: Draw, obstacle: str, error: str) -> None:
    """The wait is a quarter of how long this has been in the way."""
    now = timezone.now()
    row = Draw.objects.filter(pk=draw.pk).exclude(due_at=None)
    since = row.filter(obstacle=obstacle).values_list("obstacle_since", flat=True).first() or now
    wait = min(max((now - since) / 4, SOONEST_RETRY), LATEST_RETRY)
    row.update(obstacle=obstacle, obstacle_since=since, error=error, due_at=now + wait)
