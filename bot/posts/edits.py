"""The edits that keep a post up to date. A post never has more than one edit in the queue."""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from bot.identity import profile
from bot.models import Message
from bot.outbox.queue import enqueue_one
from bot.posts.models import Post
from bot.posts.photos import edited_post, new_post
from bot.posts.status import Status, of_pools, status_of, with_messages
from bot.words import overrides
from pools.kit import jobs
from pools.kit.backoff import Backoff
from pools.kit.bots import of_this_bot
from pools.models import Event, Pool

State = Message.State
# Twelve edits a minute, which leaves a group eight of its 20 messages for replies.
EDIT_EVERY = timedelta(seconds=5)
# A ledger event gets its time before it is committed. In a large import the gap can be this long.
COMMIT_LAG = timedelta(minutes=2)
# A post's words also change with the bot's name and Dibs's version, and neither leaves an event.
REWORD_EVERY = timedelta(minutes=1)
# A closed pool's posts are reworded, and their refused edits retried, only this often.
WHEN_CLOSED = timedelta(days=1)
REWORDED_AT_ONCE = 50
RETRY = Backoff(10, 300)
RETRY_WHEN_CLOSED = Backoff(10, WHEN_CLOSED.total_seconds())


def params_of(post: Post) -> dict[str, Any]:
    """The parameters of the call that makes the post."""
    topic = {"message_thread_id": post.topic_id} if post.topic_id else {}
    return new_post(post) | topic


def queue_call(post: Post, kind: str, params: dict[str, Any]) -> Message:
    """Queue the post itself, or an edit of it, under a key by which `copies_of` finds it."""
    key = f"post:{post.pool_id or 0}:{uuid4().hex}"
    return enqueue_one(Message(chat_id=post.chat_id, kind=kind, params=params, key=key))


def copies_of(post: Post) -> QuerySet[Message]:
    """Every wording that the pool's posts have had in this chat, as the send queue keeps them."""
    in_chat = Q(chat_id=post.chat_id) | Q(pk=post.message_id)
    # Those that an earlier version queued have no key, and always have a button.
    ours = Q(params__icontains=f'"claim:{post.subject.slug}"')
    ours |= Q(key__startswith=f"post:{post.pool_id}:")
    return Message.objects.filter(in_chat, ours, kind__in=[Message.Kind.POST, Message.Kind.EDIT])


@jobs.sweep("post edits", if_any=Post)
def refresh_posts() -> None:
    """Queue an edit of each post whose pool has changed."""
    now = timezone.now()
    newest = Event.objects.filter(pool=OuterRef("pool")).order_by("-pk").values("at")[:1]
    since = OuterRef("checked_at") - COMMIT_LAG
    ended_options = Pool.objects.filter(
        Q(called_off_at__gt=since) | Q(closes_at__gt=since) | Q(starts_at__gt=since),
        lineup=OuterRef("lineup"),
    )
    stale = _editable(now).alias(changed_at=Subquery(newest))
    stale = stale.filter(
        Q(changed_at__gt=F("checked_at") - COMMIT_LAG)
        | Q(pool__opens_at__range=(F("checked_at"), now))
        | Q(pool__closes_at__range=(F("checked_at"), now))
        | Q(pool__starts_at__range=(F("checked_at"), now))
        # A giveaway's post must say when its draw is late, and no event records that.
        | Q(pool__is_draw=True, pool__called_off_at=None, pool__draw__drawn_at=None)
        # These change with the events of other pools.
        | Q(lineup__in=Pool.objects.unclosed(now).values("lineup"))
        | Q(pool__lineup__capacity__isnull=False, pool__in=Pool.objects.unclosed(now))
        | Q(Exists(ended_options), lineup__isnull=False)
    )
    jobs.for_each("post", stale, _refresh)


@jobs.sweep("post wording", if_any=Post)
def reword_posts() -> None:
    """Check the posts whose pools have not changed.

    A chat gets one such edit at a time, so that a new post there does not wait behind many.
    """
    now = timezone.now()
    due = Q(worded_at=None) | Q(worded_at__lt=now - WHEN_CLOSED)
    due |= Q(of_pools(Pool.objects.unclosed(now)), worded_at__lt=now - REWORD_EVERY)
    waiting = Message.objects.filter(chat_id=OuterRef("chat_id"), state__in=Message.PENDING)
    posts = list(_editable(now).filter(due, ~Exists(waiting)).order_by("-pk")[:REWORDED_AT_ONCE])
    edited: set[int] = set()

    def reword(post: Post) -> None:
        if post.chat_id not in edited and _refresh(post):
            edited.add(post.chat_id)

    # Without the bot's name a post would lose its link.
    if posts and profile().username:
        jobs.for_each("post", posts, reword)


@jobs.sweep("refused edits", if_any=Post)
def retry_refused_edits() -> None:
    now = timezone.now()
    refused = with_messages(Post.objects.filter(last_edit__state=State.FAILED, given_up_by=""))
    jobs.for_each("post", [post for post in refused if _retry_is_due(post, now)], retry_edit)


@transaction.atomic
def retry_edit(post: Post) -> None:
    """Queue the refused message again, since a new one would leave its old text to be resent."""
    if not (edit := post.last_edit) or status_of(post) != Status.EDIT_REFUSED:
        return
    # Lock the post's row before the message's, as `_refresh` does, or the two could deadlock.
    Post.objects.filter(pk=post.pk, last_edit=edit).update(edit_refusal=edit.error)
    row = Message.objects.filter(pk=edit.pk, state=State.FAILED, attempt_number=edit.attempt_number)
    row.update(state=State.QUEUED, params=_edit_of(post), due_at=timezone.now(), settled_at=None)


def pools_with_news(now: datetime) -> QuerySet[Pool]:
    """The pools whose posts still change. A giveaway's seal and winners come after its close."""
    recent = Q(draw__drawn_at=None) | Q(draw__drawn_at__gt=now - WHEN_CLOSED)
    giveaways = Q(recent, is_draw=True, called_off_at=None)
    return Pool.objects.filter(Q(pk__in=Pool.objects.unclosed(now)) | giveaways)


def _retry_is_due(post: Post, now: datetime) -> bool:
    if not (edit := post.last_edit) or status_of(post) != Status.EDIT_REFUSED:
        return False
    has_news = Post.objects.filter(of_pools(pools_with_news(now)), pk=post.pk).exists()
    wait = (RETRY if has_news else RETRY_WHEN_CLOSED).after_failures(edit.attempt_number)
    return now >= (edit.settled_at or edit.created_at) + wait


def _editable(now: datetime) -> QuerySet[Post]:
    return with_messages(Post.objects.all()).filter(
        Q(last_edit=None) | Q(last_edit__state__in=[State.SENT, State.CANCELLED]),
        # A post that has not been sent yet is reworded in the queue.
        Q(message__telegram_message_id__isnull=False) | Q(message__state=State.QUEUED),
        of_this_bot("message__bot_id"),
        checked_at__lte=now - EDIT_EVERY,
        given_up_by="",
        # A post in a group that has since become a supergroup cannot be reached any more.
        message__chat_id=F("chat_id"),
    )


@transaction.atomic
def _refresh(post: Post) -> bool:
    """Bring the post up to date, and return whether that queued an edit."""
    row, now = Post.objects.filter(pk=post.pk), timezone.now()
    # Several workers may find it out of date. Only the one whose update matches goes on.
    mine = row.filter(checked_at=post.checked_at).update(checked_at=now, worded_at=now)
    if not mine or not (message := post.message):
        return False
    # Rewording a text clears `worded_at`, and the update above may have undone that. So this
    # process must use the newest words.
    overrides.refresh()
    if not message.telegram_message_id:
        Message.objects.filter(pk=message.pk, state=State.QUEUED).update(params=params_of(post))
        # It may have been sent meanwhile with its old words, so it must be checked again.
        row.update(worded_at=None)
        return False
    params = _edit_of(post)
    last = post.last_edit or message
    shown = last.params | {"message_id": message.telegram_message_id}
    shown.pop("message_thread_id", None)
    shown.pop("photo_before", None)
    if params == shown and last.state != State.CANCELLED:
        return False
    edit = queue_call(post, Message.Kind.EDIT, params)
    row.update(last_edit=edit, edit_refusal="")
    return True


def _edit_of(post: Post) -> dict[str, Any]:
    message_id = post.message and post.message.telegram_message_id
    return edited_post(post) | {"message_id": message_id}
