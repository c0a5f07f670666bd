"""Posts in channels and groups. Whatever makes one first locks its pool or its lineup."""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bot.models import Message
from bot.outbox import unknown
from bot.outbox.queue import cancel
from bot.posts.edits import params_of, queue_call
from bot.posts.models import Post
from bot.posts.status import CAN_GIVE_UP, CAN_POST_AGAIN, Status, status_of, with_messages
from pools.errors import Refused
from pools.kit import jobs
from pools.locks import lock_pools
from pools.models import Lineup, Pool

# A second announcement within this time is taken for a double click, or for a colleague who did
# not see the first. A later one is meant as a reminder, and is posted.
SAME_ANNOUNCEMENT = timedelta(minutes=1)
_THERE = (Status.LIVE, Status.UNPROVED, Status.UNKNOWN, Status.EDIT_REFUSED)


def announce(
    pool: Pool | Lineup, chat_id: int, actor: str, *, at_opening: bool = False, topic_id: int = 0
) -> Post:
    """Post now, or when the pool opens. Asking twice posts once, and returns the same post."""
    return announce_once(pool, chat_id, actor, at_opening=at_opening, topic_id=topic_id)[0]


@transaction.atomic
def announce_once(
    subject: Pool | Lineup, chat_id: int, actor: str, *, at_opening: bool, topic_id: int
) -> tuple[Post, bool]:
    """The post, and whether this call changed anything."""
    subject, now = _lock(subject), timezone.now()
    place: dict[str, Any] = {"chat_id": chat_id, "topic_id": topic_id}
    if isinstance(subject, Pool):
        subject.refuse_if_called_off()
        place["pool"], opens_at = subject, subject.opens_at
    else:
        place["lineup"], opens_at = subject, None
    earlier = list(with_messages(Post.objects.filter(**place)).order_by("-pk"))
    waiting = next((post for post in earlier if post.waits_for_opening), None)
    is_early = bool(opens_at and opens_at > now)
    if at_opening and waiting:
        return waiting, False
    if at_opening and is_early:
        return Post.objects.create(**place, waits_for_opening=True, created_by=actor), True
    # Before the opening, a post for now is a teaser, and the one that waits goes on waiting.
    if waiting and not is_early:
        return _queue(waiting), True
    since = (opens_at or subject.created_at) if at_opening else now - SAME_ANNOUNCEMENT
    for post in earlier:
        if status_of(post) == Status.REFUSED:
            return post_again(post, actor), True
        if _stands_since(post, since):
            return post, False
    return _queue(Post(**place, created_by=actor)), True


def _stands_since(post: Post, since: datetime) -> bool:
    status = status_of(post)
    at = post.message and (post.message.settled_at or post.message.created_at)
    return status == Status.QUEUED or bool(status in _THERE and at and at >= since)


@transaction.atomic
def post_again(post: Post, actor: str) -> Post:
    """Queue a post that was refused or is no longer there, with the pool's present words."""
    post = _locked(post)
    if post.pool:
        post.pool.refuse_if_called_off()
    status = status_of(post)
    if status not in CAN_POST_AGAIN or not post.message:
        raise Refused(f"Nothing was posted, because this post's status is now: {status.label}.")
    if status != Status.REFUSED:
        return _queue(post)
    # The same message goes again, so that Resend in the send queue cannot make a second one.
    if not unknown.resend(post.message, actor):
        raise Refused("This post has just been sent again from the send queue.")
    Message.objects.filter(pk=post.message.pk).update(chat_id=post.chat_id, params=params_of(post))
    post.refresh_from_db()
    return post


@transaction.atomic
def give_up(post: Post, actor: str) -> None:
    """Neither make nor edit this post any more."""
    post = _locked(post)
    if (status := status_of(post)) not in CAN_GIVE_UP:
        raise Refused(f"Nothing was changed, because this post's status is now: {status.label}.")
    Post.objects.filter(pk=post.pk).update(waits_for_opening=False, given_up_by=actor)
    cancel(Message.objects.filter(pk=post.last_edit_id or 0), "Its post was given up.")


def _opened(now: datetime) -> QuerySet[Post]:
    open_pools = Pool.objects.unclosed(now).filter(Q(opens_at=None) | Q(opens_at__lte=now))
    its_pool = open_pools.filter(pk=OuterRef("pool"), paused=False)
    return Post.objects.filter(Exists(its_pool), waits_for_opening=True)


@jobs.sweep("opening posts", if_any=Post, wakes_for=lambda now: [_opened(now)])
def post_opened_pools() -> None:
    jobs.for_each("post", _opened(timezone.now()), _post_at_opening)


@transaction.atomic
def _post_at_opening(post: Post) -> None:
    post = _locked(post)
    if post.waits_for_opening and post.pool and not post.pool.shut_because(timezone.now()):
        _queue(post)


def _lock(subject: Pool | Lineup) -> Pool | Lineup:
    """A lineup's post locks only the lineup's row, and no pool after it."""
    if isinstance(subject, Pool):
        return lock_pools([subject.pk])[0]
    return Lineup.objects.select_for_update(no_key=True).get(pk=subject.pk)


def _locked(post: Post) -> Post:
    _lock(post.subject)
    return with_messages(Post.objects.all()).get(pk=post.pk)


def _queue(post: Post) -> Post:
    post.message = queue_call(post, Message.Kind.POST, params_of(post))
    post.last_edit, post.edit_refusal = None, ""
    post.waits_for_opening, post.checked_at = False, timezone.now()
    post.save()
    return post
