"""A group that becomes a supergroup gets another id, and everything that named it follows."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from bot.models import Message
from bot.posts.models import Post
from pools.gates.following import pools_requiring, readdress_chat
from pools.locks import lock_pools


@transaction.atomic
def follow_migration(old: int, new: int) -> None:
    """Whichever call learns of it, and safe to run again. It locks pools, then messages."""
    posts = Post.objects.filter(chat_id=old)
    lock_pools({*pools_requiring(str(old)), *posts.values_list("pool", flat=True)})
    readdress_chat(str(old), str(new), "telegram")
    twin = Post.objects.filter(
        pool=OuterRef("pool"), chat_id=new, topic_id=0, waits_for_opening=True
    )
    posts.filter(Exists(twin), waits_for_opening=True).update(waits_for_opening=False)
    posts.update(chat_id=new)
    # Message ids do not carry over, so an edit would hit some other message: it is left to fail.
    pending = Message.objects.filter(chat_id=old, state__in=Message.PENDING)
    pending.exclude(kind__in=[Message.Kind.EDIT, Message.Kind.TIDY]).update(chat_id=new)
