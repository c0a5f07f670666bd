"""Who may work at which door. An operator may at all of them, and a doorkeeper at their own."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from pools.books import open_books
from pools.door.doors import Door
from pools.door.models import Doorkeeper
from pools.models import Event, Lineup, Pool

AT_EVERY_DOOR = "pools.change_claim"
AT_OWN_DOORS = "pools.admit_claim"


def keeps_doors(user: Any) -> bool:
    return bool(user.has_perm(AT_EVERY_DOOR) or user.has_perm(AT_OWN_DOORS))


def keeps_doors_only(user: Any) -> bool:
    return bool(user.get_all_permissions() == {AT_OWN_DOORS})


def doors_of(user: Any) -> QuerySet[Pool]:
    if user.has_perm(AT_EVERY_DOOR):
        return Pool.objects.all()
    given = Pool.objects.filter(doorkeepers__user=user)
    own = Pool.objects.filter(Q(pk__in=given) | Q(lineup__in=lineup_doors_of(user)))
    return own if user.has_perm(AT_OWN_DOORS) else own.none()


def lineup_doors_of(user: Any) -> QuerySet[Lineup]:
    """Whoever keeps a lineup's door may also open the door of each of its options."""
    if user.has_perm(AT_EVERY_DOOR):
        return Lineup.objects.all()
    own = Lineup.objects.filter(doorkeepers__user=user)
    return own if user.has_perm(AT_OWN_DOORS) else own.none()


def candidates() -> QuerySet[User]:
    """The logins that can be given a door."""
    backend = "django.contrib.auth.backends.ModelBackend"
    able = User.objects.with_perm(AT_OWN_DOORS, include_superusers=False, backend=backend)
    return able.filter(is_staff=True).order_by("username")


def doorkeepers_of(door: Door) -> QuerySet[User]:
    return User.objects.filter(doors__in=door.doorkeepers.all()).order_by("username")


def change_doorkeepers(
    door: Door, actor: str, add: Collection[User] = (), remove: Collection[User] = ()
) -> None:
    if isinstance(door, Lineup):
        rows = (Doorkeeper(lineup=door, user=user) for user in add)
        Doorkeeper.objects.bulk_create(rows, ignore_conflicts=True)
        door.doorkeepers.filter(user__in=remove).delete()
        return
    with open_books(door.pk, actor) as books:
        new = set(add) - set(doorkeepers_of(door))
        Doorkeeper.objects.bulk_create(Doorkeeper(pool=door, user=user) for user in new)
        removed, _ = door.doorkeepers.filter(user__in=remove).delete()
        if new or removed:
            books.record(Event.Kind.CHANGED, "doorkeepers")


def copy_doorkeepers(original: Pool, copy: Pool) -> None:
    """They replace any that `copy` has, since a date of a series may take its settings again."""
    users = list(doorkeepers_of(original))
    copy.doorkeepers.all().delete()
    Doorkeeper.objects.bulk_create(Doorkeeper(pool=copy, user=user) for user in users)
