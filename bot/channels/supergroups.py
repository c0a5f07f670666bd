"""A group that becomes a supergroup gets another id, and everything that named it follows."""

from django.db import transaction
from django.dispatch import Signal

from bot.models import Message
from pools.gates.following import before_readdress, pools_requiring, readdress_chat
from pools.locks import lock_pools
from pools.models import Pool

# Sent with the `old` and the `new` id, while the pools that are posted there are locked.
migrated = Signal()


@transaction.atomic
def follow_migration(old: int, new: int) -> None:
    """Any call may be the first to learn of the change, so this is safe to run again."""
    # A series is locked before its pools, so it must follow before those are locked below.
    for follow in before_readdress:
        follow(str(old), str(new))
    posted = Pool.objects.filter(posts__chat_id=old).values_list("pk", flat=True)
    lock_pools({*pools_requiring(str(old)), *posted})
    readdress_chat(str(old), str(new), "telegram")
    migrated.send(None, old=old, new=new)
    # Message ids do not carry over, so an edit would hit some other message. It is left to fail.
    pending = Message.objects.filter(chat_id=old, state__in=Message.PENDING)
    pending.exclude(kind__in=[Message.Kind.EDIT, Message.Kind.TIDY]).update(chat_id=new)
