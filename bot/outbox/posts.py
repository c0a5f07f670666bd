"""Posts of pools in channels and groups, and the edits that keep their counts fresh."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from bot import wording
from bot.models import Message, Post
from bot.outbox.queue import enqueue_one
from pools.models import Pool

State = Message.State
# Twelve edits a minute, which leaves a group eight of its 20 messages for replies.
EDIT_EVERY = timedelta(seconds=5)


@transaction.atomic
def announce(pool: Pool, chat_id: int, actor: str, *, at_opening: bool = False) -> Post:
    """Post now, or when the pool opens. Asking twice for the opening posts once."""
    if at_opening and pool.opens_at and pool.opens_at > timezone.now():
        waiting = {"pool": pool, "chat_id": chat_id, "waits_for_opening": True}
        earlier = Post.objects.filter(**waiting).first()
        return earlier or Post.objects.create(**waiting, created_by=actor)
    message = _queue_post(Pool.objects.get(pk=pool.pk), chat_id)
    return Post.objects.create(pool=pool, chat_id=chat_id, message=message, created_by=actor)


def post_opened_pools() -> None:
    opened = Q(pool__opens_at=None) | Q(pool__opens_at__lte=timezone.now())
    due = Post.objects.filter(opened, waits_for_opening=True, pool__paused=False)
    for post in due.select_related("pool"):
        with transaction.atomic():
            waiting = Post.objects.filter(pk=post.pk, waits_for_opening=True)
            if waiting.update(waits_for_opening=False):
                message = _queue_post(post.pool, post.chat_id)
                Post.objects.filter(pk=post.pk).update(message=message)


def refresh_posts() -> None:
    """Queue an edit of each post that is out of date, one at a time for each post."""
    # A post in a group that has since become a supergroup cannot be reached any more.
    live = Post.objects.filter(
        message__telegram_message_id__isnull=False, message__chat_id=F("chat_id")
    )
    # An edit that failed for good means that the post was deleted, or the bot removed.
    settled = Q(last_edit=None) | Q(last_edit__state__in=[State.SENT, State.CANCELLED])
    for post in live.filter(settled).select_related("pool", "message", "last_edit"):
        shown = post.last_edit or post.message
        if not shown or not post.message or timezone.now() - shown.created_at < EDIT_EVERY:
            continue
        content = _content(post.pool)
        if content == {name: v for name, v in shown.params.items() if name != "message_id"}:
            continue
        with transaction.atomic():
            unchanged = Post.objects.filter(pk=post.pk, last_edit=post.last_edit)
            if unchanged.select_for_update(no_key=True).first():
                params = {**content, "message_id": post.message.telegram_message_id}
                edit = Message(chat_id=post.chat_id, kind=Message.Kind.EDIT, params=params)
                unchanged.update(last_edit=enqueue_one(edit))


def _queue_post(pool: Pool, chat_id: int) -> Message:
    return enqueue_one(Message(chat_id=chat_id, kind=Message.Kind.POST, params=_content(pool)))


def _content(pool: Pool) -> dict[str, Any]:
    return wording.render("post", pool=pool, shut=pool.shut_because(timezone.now())).params()
