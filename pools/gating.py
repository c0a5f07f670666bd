"""Which chats pools require, and keeping each the same chat when its name or id changes."""

from django.db import transaction
from django.db.models import QuerySet

from pools.books import open_books
from pools.locks import lock_pools
from pools.models import Event, Pool


def chats_required_by(pools: QuerySet[Pool]) -> set[str]:
    return set(pools.exclude(required_chat="").values_list("required_chat", flat=True))


@transaction.atomic
def readdress_chat(old: str, new: str, actor: str) -> None:
    """The chat stays the same, so this is done even to a pool that an operator cannot change."""
    requiring = Pool.objects.filter(required_chat=old).values_list("pk", flat=True)
    for pool in lock_pools(list(requiring)):
        # An operator may have named another chat while this waited for the lock.
        if pool.required_chat == old:
            with open_books(pool.pk, actor) as books:
                books.pool.required_chat = new
                books.pool.save(update_fields=["required_chat"])
                books.record(Event.Kind.CHANGED, f"required_chat: {old} is {new}")
