"""Giveaways after a restore. Any that was unfinished may have gone further since the backup."""

from django.db import transaction
from django.db.models import Q, QuerySet

from pools.books import open_books
from pools.draws.models import Draw
from pools.lifecycle import change_pool
from pools.models import Claim, Event, Pool


def unfinished() -> QuerySet[Pool]:
    offering = Claim.objects.filter(state=Claim.State.OFFERED).values("pool")
    giveaways = Pool.objects.filter(is_draw=True, called_off_at=None).order_by("pk")
    return giveaways.filter(~Q(draw__stage=Draw.Stage.DRAWN) | Q(pk__in=offering))


@transaction.atomic
def hold(pool: Pool, actor: str) -> None:
    """A pause keeps it from a second seal and from giving prizes twice. Its proof will tell."""
    change_pool(pool, actor, paused=True)
    with open_books(pool.pk, actor) as books:
        books.record(Event.Kind.RESTORED)
