"""Edits of a giveaway's post that cannot wait their turn: for its seal, and for an erasure."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import F, QuerySet

from bot.models import Message
from bot.outbox.queue import cancel
from bot.posts.edits import EDIT_EVERY, copies_of
from bot.posts.models import Post
from bot.telegram.markup import units
from pools.actions.erasing import TRACES, Trace
from pools.models import Event, Holder

# A winner's line in a post.
_NAMED = re.compile(r"^((?:\d+\. .*?: #)?\d+ – )(.+)$", re.MULTILINE)


def hurry(events: Sequence[Event], **kwargs: Any) -> None:
    """A seal proves nothing unless people see it before its round exists."""
    for event in events:
        if event.kind == Event.Kind.SEALED:
            posts = Post.objects.filter(pool=event.pool)
            posts.update(checked_at=F("checked_at") - EDIT_EVERY)
            waiting = Message.objects.filter(pk__in=posts.values("last_edit"))
            cancel(waiting, "The entries have been sealed since.")


def _naming(holder: Holder) -> QuerySet[Post]:
    """The posts that may have named this person. `show_winners` may have been on earlier."""
    won = holder.claims.filter(pick__isnull=False)
    return Post.objects.filter(pool__in=won.values("pool"))


def _copies_naming(holder: Holder) -> Iterable[int]:
    """The send queue keeps each wording that a post has had."""
    for post in _naming(holder).select_related("pool"):
        yield from copies_of(post).values_list("pk", flat=True)


def _blot_names(ids: Sequence[int]) -> None:
    """Each name keeps its length, so that the offsets of the formatting stay right."""
    for message in Message.objects.filter(pk__in=ids).order_by("pk"):
        for field in {"text", "caption"} & set(message.params):
            text = message.params[field]
            message.params[field] = _NAMED.sub(lambda line: line[1] + "•" * units(line[2]), text)
        message.save(update_fields=["params"])


def _reword(ids: Sequence[int]) -> None:
    Post.objects.filter(pk__in=ids).update(worded_at=None)


TRACES["post"] = Trace(lambda holder: _naming(holder).values_list("pk", flat=True), _reword)
TRACES["copy of a post"] = Trace(_copies_naming, _blot_names)
