"""Which chats pools require, and keeping each the same chat when its name or id changes."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet

from pools.books import open_books
from pools.locks import lock_pools
from pools.models import Event, Pool, required

# Each is called with a chat's old name and its new id, before any pool is locked.
before_readdress: list[Callable[[str, str], None]] = []


def chats_required_by(pools: QuerySet[Pool]) -> set[str]:
    alike = _gated(pools).values("required_chat", "more_chats").distinct()
    return {chat for each in alike for chat in Pool(**each).required_chats}


def pools_requiring(chat: str) -> list[int]:
    return [pool.pk for pool in _gated(Pool.objects.all()) if chat in pool.required_chats]


@transaction.atomic
def readdress_chat(old: str, new: str, actor: str) -> None:
    """Give the chat its new id in every pool, even a sealed one, since it is the same chat."""
    for follow in before_readdress:
        follow(old, new)
    for pool in lock_pools(pools_requiring(old)):
        # An operator may have named another chat while this waited for the lock.
        if old in pool.required_chats:
            with open_books(pool.pk, actor) as books:
                listed = books.pool.requirements
                books.pool.require([r._replace(chat=new) if r.chat == old else r for r in listed])
                books.pool.save(update_fields=required.FIELDS)
                books.record(Event.Kind.CHANGED, f"required_chat: {old} is {new}")


def _gated(pools: QuerySet[Pool]) -> QuerySet[Pool]:
    return pools.exclude(required_chat="", more_chats=[]).only(*required.FIELDS)
