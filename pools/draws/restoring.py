"""Giveaways after a restore. Any that was unfinished may have gone further since the backup."""

from collections.abc import Container
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from pools.books import open_books
from pools.draws.models import Draw
from pools.lifecycle import change_pool
from pools.locks import lock_pools
from pools.models import Claim, Event, Pool

ACCEPTED = "risk of the restore accepted"
MAY_BE_DRAWN = (
    "It may have been drawn after the backup was made, and then resuming it would draw a second "
    "time, with other winners. Look at its post before you resume sending, which rewrites the "
    "post. If the post shows a fingerprint or winners, call the giveaway off."
)
MAY_BE_AWARDED = (
    "Its drawn order stays the same, but prizes may have been given or passed on after the backup "
    "was made, and resuming it would give them again. Compare its winners with its post first."
)
HOW_TO_RESUME = (
    "To accept that risk, press “Resume after the restore” on its page in the admin, or send "
    "accept_risk to the API's draw/resume/."
)


def unfinished() -> QuerySet[Pool]:
    offering = Claim.objects.filter(state__in=Claim.TIMED).values("pool")
    giveaways = Pool.objects.filter(is_draw=True, called_off_at=None).order_by("pk")
    owing = ~Q(draw__stage=Draw.Stage.DRAWN) | Q(draw__unfilled__gt=0)
    return giveaways.filter(owing | Q(pk__in=offering))


@transaction.atomic
def hold(pool: Pool, actor: str) -> None:
    """Pause it, so that it is not sealed again and gives no prize twice. Its proof will say so."""
    change_pool(pool, actor, paused=True)
    with open_books(pool.pk, actor) as books:
        books.record(Event.Kind.RESTORED)


def risk_of_resuming(pool: Pool) -> str:
    """Empty unless the giveaway was restored, and nobody has accepted that risk since."""
    if not pool.is_draw or pool.called_off_at or not (restores := _restores(pool)):
        return ""
    since = pool.events.filter(pk__gt=restores[-1].pk, kind=Event.Kind.CHANGED)
    if since.filter(Q(reason=ACCEPTED) | Q(reason__contains="resumed")).exists():
        return ""
    has_seal = Draw.objects.filter(pool=pool).exclude(digest="").exists()
    risk = MAY_BE_AWARDED if has_seal else MAY_BE_DRAWN
    return f"The giveaway {pool.slug} was restored from a backup. {risk}"


def advice_on_pause(pool: Pool) -> str:
    risk = risk_of_resuming(pool)
    return f"{risk} {HOW_TO_RESUME}" if risk else "It is paused. Resume it."


@transaction.atomic
def resume_anyway(pool: Pool, actor: str) -> Pool:
    """Resume for an operator who has been shown the risk. Every other way to resume refuses."""
    (pool,) = lock_pools([pool.pk])
    if risk_of_resuming(pool):
        with open_books(pool.pk, actor) as books:
            books.record(Event.Kind.CHANGED, ACCEPTED)
    return change_pool(pool, actor, paused=False)


def restored_at(pool: Pool) -> list[datetime]:
    return [event.at for event in _restores(pool)]


def _restores(pool: Pool) -> list[Event]:
    return restores_of({pool.pk})


def restores_of(pool_ids: Container[int | None]) -> list[Event]:
    """The query leaves the pools out, so that no planner can choose to walk all their entries."""
    restores = Event.objects.filter(kind=Event.Kind.RESTORED, claim=None)
    return sorted((each for each in restores if each.pool_id in pool_ids), key=lambda e: e.pk)
