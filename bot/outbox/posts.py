"""Posts of pools in channels and groups, and the edits that keep their counts fresh."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from bot.claims.posting import post_content
from bot.models import Message, Post
from bot.outbox.queue import enqueue_one
from pools.kit import jobs
from pools.models import Event, Pool

State = Message.State
# Twelve edits a minute, which leaves a group eight of its 20 messages for replies.
EDIT_EVERY = timedelta(seconds=5)
# An event is dated before its commit, by this much at the very most: a large import's.
COMMIT_LAG = timedelta(minutes=2)


@transaction.atomic
def announce(pool: Pool, chat_id: int, actor: str, *, at_opening: bool = False) -> Post:
    """Post now, or when the pool opens. Asking twice for the opening posts once."""
    if at_opening and pool.opens_at and pool.opens_at > timezone.now():
        waiting = {"pool": pool, "chat_id": chat_id, "waits_for_opening": True}
        earlier = Post.objects.filter(**waiting).first()
        return earlier or Post.objects.create(**waiting, created_by=actor)
    message = _queue_post(Pool.objects.get(pk=pool.pk), chat_id)
    return Post.objects.create(pool=pool, chat_id=chat_id, message=message, created_by=actor)


@jobs.sweep("opening posts")
def post_opened_pools() -> None:
    opened = Q(pool__opens_at=None) | Q(pool__opens_at__lte=timezone.now())
    due = Post.objects.filter(opened, waits_for_opening=True, pool__paused=False)
    jobs.for_each("post", due.select_related("pool"), _post_at_opening)


@transaction.atomic
def _post_at_opening(post: Post) -> None:
    row = Post.objects.filter(pk=post.pk)
    if row.filter(waits_for_opening=True).update(waits_for_opening=False):
        row.update(message=_queue_post(post.pool, post.chat_id))


@jobs.sweep("post edits")
def refresh_posts() -> None:
    """Queue an edit of each post that is out of date, one at a time for each post."""
    stale = _maybe_stale(timezone.now()).select_related("pool", "message", "last_edit")
    jobs.for_each("post", stale, _refresh)


@transaction.atomic
def _refresh(post: Post) -> None:
    row = Post.objects.filter(pk=post.pk)
    # Of all the workers that find it stale, the row count picks one.
    if post.message and row.filter(checked_at=post.checked_at).update(checked_at=timezone.now()):
        message_id = {"message_id": post.message.telegram_message_id}
        params = post_content(post.pool) | message_id
        if params != (post.last_edit or post.message).params | message_id:
            edit = Message(chat_id=post.chat_id, kind=Message.Kind.EDIT, params=params)
            row.update(last_edit=enqueue_one(edit))


def _maybe_stale(now: datetime) -> QuerySet[Post]:
    newest = Event.objects.filter(pool=OuterRef("pool")).order_by("-pk").values("at")[:1]
    return Post.objects.alias(changed_at=Subquery(newest)).filter(
        Q(changed_at__gt=F("checked_at") - COMMIT_LAG)
        | Q(pool__opens_at__range=(F("checked_at"), now))
        | Q(pool__closes_at__range=(F("checked_at"), now)),
        # An edit that failed for good means that the post was deleted, or the bot removed.
        Q(last_edit=None) | Q(last_edit__state__in=[State.SENT, State.CANCELLED]),
        checked_at__lte=now - EDIT_EVERY,
        message__telegram_message_id__isnull=False,
        # A post in a group that has since become a supergroup cannot be reached any more.
        message__chat_id=F("chat_id"),
    )


def _queue_post(pool: Pool, chat_id: int) -> Message:
    return enqueue_one(Message(chat_id=chat_id, kind=Message.Kind.POST, params=post_content(pool)))
