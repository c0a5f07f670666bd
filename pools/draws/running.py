"""Taking draws through their stages.

Every step reads the stage again under the pool's lock before it writes, so any number of workers
may take the same step, and one that dies loses only its time.
"""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from pools.books import open_books
from pools.draws import awarding, beacon, quicknet, sealing
from pools.draws.awarding import Waiting
from pools.draws.models import Draw
from pools.draws.results import is_held_back
from pools.kit import chunks, jobs
from pools.kit.backoff import Backoff
from pools.kit.errors import is_transient

Stage = Draw.Stage
# The lease only spares other workers the same work, so it does no harm if it runs out.
LEASE = timedelta(seconds=8)
# How long one draw may keep a worker before the others get their turn.
SPELL_SECONDS = 3.0
RETRY = Backoff(1, 60)


def _due(now: datetime) -> QuerySet[Draw]:
    return Draw.objects.filter(due_at__lte=now)


@jobs.chore("draws", every=1, wakes_for=lambda now: [sealing.awaiting_seal(now), _due(now)])
def advance_all() -> None:
    try:
        jobs.for_each("pool", sealing.awaiting_seal(), sealing.close_if_due)
    finally:
        draws = _due(timezone.now()).select_related("pool").order_by("due_at")
        ready = [draw for draw in draws if draw.pool.called_off_at or not is_held_back(draw)]
        jobs.for_each("draw", ready, _work_a_while)


def _work_a_while(draw: Draw) -> None:
    lease = timezone.now() + LEASE
    if not Draw.objects.filter(pk=draw.pk, due_at=draw.due_at).update(due_at=lease):
        return
    try:
        chunks.run(lambda: step(draw.pk), SPELL_SECONDS, urgent=True)
    except Waiting as waiting:
        _put_off(draw, waiting.obstacle, str(waiting))
    except Exception as error:
        if not is_transient(error):
            _put_off(draw, Draw.Obstacle.FAULT, jobs.cause_of(error))
        raise
    else:
        Draw.objects.filter(pk=draw.pk, due_at=lease).update(due_at=timezone.now())


def step(draw_id: int) -> bool:
    """Take the next step. Returns False if there is nothing to do for now."""
    draw = Draw.objects.select_related("pool").get(pk=draw_id)
    # A call-off must not hide who would have won, so a sealed draw still gets its order.
    if draw.pool.called_off_at and draw.stage != Stage.SEALED:
        _rest(Draw.objects.filter(pk=draw.pk))
        return False
    if is_held_back(draw):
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
    elif not _mark_losers(draw):
        return False
    if draw.obstacle:
        _clear_obstacle(draw)
    return True


def _mark_losers(draw: Draw) -> bool:
    with open_books(draw.pool_id, "draw") as books:
        awarding.mark_some_losers(books)
        done = Draw.objects.filter(pk=draw.pk, stage=Stage.DRAWN, marked=books.pool.tickets_issued)
        return not _rest(done)


def _rest(draws: QuerySet[Draw]) -> int:
    return draws.update(due_at=None, obstacle="", obstacle_since=None, error="")


def _clear_obstacle(draw: Draw) -> None:
    Draw.objects.filter(pk=draw.pk).update(obstacle="", obstacle_since=None, error="")


def _put_off(draw: Draw, obstacle: str, error: str) -> None:
    """Try again after a quarter of the time for which this obstacle has lasted."""
    now = timezone.now()
    row = Draw.objects.filter(pk=draw.pk).exclude(due_at=None)
    since = row.filter(obstacle=obstacle).values_list("obstacle_since", flat=True).first() or now
    wait = RETRY.after_lasting(now - since, 1 / 4)
    row.update(obstacle=obstacle, obstacle_since=since, error=error, due_at=now + wait)
