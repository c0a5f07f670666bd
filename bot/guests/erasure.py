"""Taking an erased person's name out of posts, and out of Dibs's copies of lists that had it.

The person may have had another name when a list was made, so a copy loses all its names.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from bot.guests.listing import PREFIX, key_prefix
from bot.models import Message, SeenUpdate
from bot.outbox.queue import cancel
from bot.posts.edits import copies_of, params_of
from bot.posts.models import Post
from pools.actions.erasing import TRACES, Trace
from pools.models import Event, Holder

Kind, State = Message.Kind, Message.State
# Telegram counts an entity's place in UTF-16 units, of two bytes each.
UNIT = 2
MASK = "•".encode("utf-16-le")


def take_names_back(events: Sequence[Event], **signal: Any) -> None:
    """Reword or cancel the queued messages that name them, and have each post edited at once."""
    for holder in (e.holder for e in events if e.kind == Event.Kind.ERASED and e.holder):
        # Updating the posts first waits for any edit that is being worded, so it is found below.
        posts = _posts(holder)
        Post.objects.filter(pk__in=[post.pk for post in posts]).update(worded_at=None)
        for post in posts:
            unsent = Message.objects.filter(pk=post.message_id or 0, state=State.QUEUED)
            if unsent.exists():
                unsent.update(params=params_of(post))
        waiting = Message.objects.filter(pk__in=list(_copies(holder))).exclude(kind=Kind.POST)
        cancel(waiting, "It names someone whose data was erased.")


def _posts(holder: Holder) -> list[Post]:
    """All group posts of their pools, since one that lists no guests now may once have done so."""
    return list(
        Post.objects.filter(pool__in=_pools(holder), in_group=True).select_related(
            "pool", "message"
        )
    )


def _pools(holder: Holder) -> QuerySet[Any, Any]:
    return holder.events.filter(kind=Event.Kind.GRANTED).values_list("pool", flat=True).distinct()


def _copies(holder: Holder) -> Iterable[int]:
    if prefixes := tuple(map(key_prefix, _pools(holder))):
        lists = Message.objects.filter(key__startswith=PREFIX).values_list("pk", "key")
        yield from (pk for pk, key in lists if str(key).startswith(prefixes))
    for post in _posts(holder):
        versions = copies_of(post).filter(params__icontains='"code"')
        yield from versions.exclude(kind=Kind.POST, state=State.QUEUED).values_list("pk", flat=True)


def _mask(ids: Sequence[int]) -> None:
    for message in Message.objects.filter(pk__in=ids).only("params"):
        params = message.params
        codes = [each for each in params.get("entities", []) if each["type"] == "code"]
        if codes:
            text, names = bytearray(params["text"].encode("utf-16-le")), codes[-1]
            start = names["offset"] * UNIT
            text[start : start + names["length"] * UNIT] = MASK * names["length"]
            masked = params | {"text": text.decode("utf-16-le")}
            Message.objects.filter(pk=message.pk).update(params=masked)


def _presses(holder: Holder) -> Iterable[int]:
    """Anybody's press on a post, or reply to it, carries the post's text."""
    quoting = Q(pk__in=[])
    # A post may have no button to know it by, so this takes every update from its group.
    for chat_id in {chat for post in _posts(holder) for chat in _chat_ids(post)}:
        quoting |= Q(payload__contains=str(chat_id))
    # A failed update needs its payload to be run again.
    seen = SeenUpdate.objects.filter(quoting, payload__contains='"code"')
    return seen.exclude(state=SeenUpdate.State.FAILED).values_list("pk", flat=True)


def _chat_ids(post: Post) -> set[int]:
    """A group that has become a supergroup had another id when the post was made."""
    return {post.chat_id, post.message.chat_id if post.message else post.chat_id}


TRACES["guest list"] = Trace(_copies, _mask)
TRACES["quoted post"] = Trace(
    _presses, lambda ids: SeenUpdate.objects.filter(pk__in=ids).update(payload="")
)
