"""Who may work at which door. An operator may at all of them, and a doorkeeper at their own."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from pools.books import open_books
from pools.door.models import Doorkeeper
from pools.models import Event, Pool

AT_EVERY_DOOR = "pools.change_claim"
AT_OWN_DOORS = "pools.admit_claim"


def keeps_doors(user: Any) -> bool:
    return bool(user.has_perm(AT_EVERY_DOOR) or user.has_perm(AT_OWN_DOORS))


def keeps_doors_only(user: Any) -> bool:
    return bool(user.get_all_permissions() == {AT_OWN_DOORS})


def doors_of(user: Any) -> QuerySet[Pool]:
    if user.has_perm(AT_EVERY_DOOR):
        return Pool.objects.all()
    own = Pool.objects.filter(doorkeepers__user=user)
    return own if user.has_perm(AT_OWN_DOORS) else own.none()


def candidates() -> QuerySet[User]:
    """The logins that can be given a door."""
    backend = "django.contrib.auth.backends.ModelBackend"
    able = User.objects.with_perm(AT_OWN_DOORS, include_superusers=False, backend=backend)
    return able.filter(is_staff=True).order_by("username")


def doorkeepers_of(pool: Pool) -> QuerySet[User]:
    return User.objects.filter(doors__pool=pool).order_by("username")


def change_doorkeepers(
    pool: Pool, actor: str, add: Collection[User] = (), remove: Collection[User] = ()
) -> None:
    with open_books(pool.pk, actor) as books:
        new = set(add) - set(doorkeepers_of(pool))
        Doorkeeper.objects.bulk_create(Doorkeeper(pool=pool, user=user) for user in new)
        removed, _ = pool.doorkeepers.filter(user__in=remove).delete()
        if new or removed:
            books.record(Event.Kind.CHANGED, "doorkeepers")


def copy_doorkeepers(original: Pool, copy: Pool) -> None:
    """They replace any that `copy` has, since a date of a series may take its settings again."""
    users = list(doorkeepers_of(original))
    copy.doorkeepers.all().delete()
    Doorkeeper.objects.bulk_create(Doorkeeper(pool=copy, user=user) for user in users)
