"""The edits that keep a post up to date. A post never has more than one edit in the queue."""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from bot.identity import profile
from bot.models import Message
from bot.outbox.queue import enqueue_one, lately_settled
from bot.posts.models import Post
from bot.posts.photos import edited_post, new_post
from bot.posts.status import Status, of_pools, status_of, with_messages
from bot.words import overrides
from pools import activity
from pools.draws.models import Draw
from pools.draws.sealing import awaiting_seal
from pools.kit import jobs
from pools.kit.backoff import Backoff
from pools.kit.bots import of_this_bot
from pools.kit.signs import LATELY
from pools.models import Event, Pool

State = Message.State
# Twelve edits a minute, which leaves a group eight of its 20 messages for replies.
EDIT_EVERY = timedelta(seconds=5)
# A ledger event gets its time before it is committed. In a large import the gap can be this long.
COMMIT_LAG = timedelta(minutes=2)
# A post's words also change with the bot's name and a chat's, and neither leaves an event. They are
# compared this often on the day after a pool's last change, and then while it has slots left.
REWORD_EVERY, REWORD_WHEN_QUIET = timedelta(minutes=1), timedelta(hours=1)
# The posts of closed and sold-out pools are reworded, and the refused edits of closed ones retried,
# only this often.
WHEN_CLOSED = timedelta(days=1)
# A new version or setting comes with a restart.
STARTED_AT = timezone.now()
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


def calls_settled(now: datetime) -> QuerySet[Message]:
    """The posts and edits that have just left the queue, after which a post can be edited again."""
    return lately_settled(now).filter(kind__in=[Message.Kind.POST, Message.Kind.EDIT])


def _signs_of_change(now: datetime) -> list[QuerySet[Any]]:
    return [
        activity.ledger_moved(now, COMMIT_LAG + LATELY),
        activity.times_came(now),
        calls_settled(now),
        awaiting_seal(now),
        Draw.objects.filter(drawn_at=None, pool__called_off_at=None),
    ]


@jobs.sweep("post edits", if_any=Post, wakes_for=_signs_of_change)
def refresh_posts() -> None:
    """Queue an edit of each post whose pool has changed."""
    now = timezone.now()
    newest = Event.objects.filter(pool=OuterRef("pool")).order_by("-pk").values("at")[:1]
    since = OuterRef("checked_at") - COMMIT_LAG
    # The ledger's newest event stands for those of a lineup's options, which may be thousands.
    newest_of_all = Event.objects.order_by("-pk").values("at")[:1]
    anything = Q(anything_at__gt=F("checked_at") - COMMIT_LAG)
    turned_options = Pool.objects.filter(
        Q(called_off_at__gt=since)
        | Q(opens_at__range=(since, now))
        | Q(closes_at__range=(since, now))
        | Q(starts_at__range=(since, now))
        | Q(ends_at__range=(since, now)),
        lineup=OuterRef("lineup"),
    )
    stale = _editable(now).alias(changed_at=Subquery(newest), anything_at=Subquery(newest_of_all))
    stale = stale.filter(
        Q(changed_at__gt=F("checked_at") - COMMIT_LAG)
        | Q(pool__opens_at__range=(F("checked_at"), now))
        | Q(pool__closes_at__range=(F("checked_at"), now))
        | Q(pool__starts_at__range=(F("checked_at"), now))
        # A giveaway's post must say when its draw is late, and no event records that.
        | Q(
            pool__is_draw=True,
            pool__closes_at__lte=now,
            pool__called_off_at=None,
            pool__draw__drawn_at=None,
        )
        # These change with the events of other pools.
        | Q(anything, lineup__in=Pool.objects.unclosed(now).values("lineup"))
        | Q(anything, pool__lineup__capacity__isnull=False, pool__in=Pool.objects.unclosed(now))
        | Q(Exists(turned_options), lineup__isnull=False)
    )
    jobs.for_each("post", stale, _refresh)


@jobs.sweep(
    "post wording",
    if_any=Post,
    wakes_for=lambda now: [_editable(now).filter(worded_at=None), calls_settled(now)],
)
def reword_posts() -> datetime | None:
    """Check the posts whose pools have not changed, and return the time if there may be more.

    A chat gets one such edit at a time, so that a new post there does not wait behind many.
    """
    now = timezone.now()
    unclosed = Pool.objects.unclosed(now)
    has_room = of_pools(unclosed.filter(remaining__gt=0))
    busy = of_pools(activity.changed_since(now - WHEN_CLOSED) & unclosed)
    busy |= Q(has_room, worded_at__lt=STARTED_AT)
    due = Q(worded_at=None) | Q(worded_at__lt=now - WHEN_CLOSED)
    due |= Q(busy, worded_at__lt=now - REWORD_EVERY)
    due |= Q(has_room, worded_at__lt=now - REWORD_WHEN_QUIET)
    waiting = Message.objects.filter(chat_id=OuterRef("chat_id"), state__in=Message.PENDING)
    posts = list(_editable(now).filter(due, ~Exists(waiting)).order_by("-pk")[:REWORDED_AT_ONCE])
    edited: set[int] = set()

    def reword(post: Post) -> None:
        if post.chat_id not in edited and _refresh(post):
            edited.add(post.chat_id)

    # Without the bot's name a post would lose its link.
    if not (posts and profile().username):
        return None
    jobs.for_each("post", posts, reword)
    return now if len(posts) == REWORDED_AT_ONCE else None


@jobs.sweep(
    "refused edits",
    if_any=Post,
    wakes_for=lambda now: [calls_settled(now).filter(state=State.FAILED)],
)
def retry_refused_edits() -> datetime | None:
    """Returns when the next is due."""
    now = timezone.now()
    refused = with_messages(Post.objects.filter(last_edit__state=State.FAILED, given_up_by=""))
    due_at = {post: at for post in refused if (at := _time_to_retry(post, now))}
    jobs.for_each("post", [post for post, at in due_at.items() if at <= now], retry_edit)
    return min((at for at in due_at.values() if at > now), default=None)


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


def _time_to_retry(post: Post, now: datetime) -> datetime | None:
    if not (edit := post.last_edit) or status_of(post) != Status.EDIT_REFUSED:
        return None
    has_news = Post.objects.filter(of_pools(pools_with_news(now)), pk=post.pk).exists()
    wait = (RETRY if has_news else RETRY_WHEN_CLOSED).after_failures(edit.attempt_number)
    return (edit.settled_at or edit.created_at) + wait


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
