"""The pools of a live check, and taking away what they leave."""

import secrets
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from bot.channels.lookup import WAIT
from bot.inbox.failed import dismiss
from bot.models import Message, SeenUpdate
from bot.outbox import unknown
from bot.outbox.queue import cancel
from bot.posts.models import Post
from bot.questions.prompts import prompts_in, subject_of
from bot.telegram.client import submit
from pools.lifecycle import call_off, change_pool, create_pool
from pools.models import Event, Pool

State = Message.State
ACTOR = "doctor"
PREFIX = "doctor-"
DESCRIPTION = "There is nothing to win. This post will be deleted in a few minutes."


def make_pool(lifetime: timedelta) -> Pool:
    return _make(lifetime, codes=[f"TEST-{secrets.token_hex(3).upper()}"])


def make_event(lifetime: timedelta) -> Pool:
    return _make(
        lifetime,
        capacity=1,
        price_stars=1,
        starts_at=(timezone.now() + timedelta(days=7)).replace(minute=0, second=0, microsecond=0),
        questions=[{"text": "This is a test. It needs no answer.", "choices": []}],
    )


def _make(lifetime: timedelta, **fields: Any) -> Pool:
    """The pool closes by itself, in case this process is killed."""
    return create_pool(
        f"{PREFIX}{secrets.token_hex(4)}",
        ACTOR,
        title="A test of this bot",
        description=DESCRIPTION,
        listed=False,
        closes_at=timezone.now() + lifetime,
        **fields,
    )


def unfinished_pools() -> list[Pool]:
    """An operator's own pool may have such a name, so the ledger says whose it is."""
    named = Pool.objects.filter(slug__startswith=PREFIX, called_off_at=None).order_by("pk")
    made = Event.objects.filter(kind=Event.Kind.CREATED, actor=ACTOR)
    return [pool for pool in named if made.filter(pool=pool).exists()]


def updates_about(pool: Pool) -> QuerySet[SeenUpdate]:
    # The margin is for the web server's clock.
    recent = SeenUpdate.objects.filter(received_at__gte=pool.created_at - timedelta(minutes=1))
    return recent.filter(payload__contains=pool.slug).order_by("pk")


def shut(pool: Pool) -> None:
    """Take no more claims, and make or edit no post. A call may still be in flight."""
    now = timezone.now()
    # A new `checked_at` also stops a worker that has just found the post stale.
    pool.posts.update(given_up_by=ACTOR, checked_at=now)
    cancel(_messages(pool), "The live check has ended.")
    if Pool.objects.unclosed(now).filter(pk=pool.pk).exists():
        change_pool(pool, ACTOR, closes_at=now)


def is_quiet(pool: Pool) -> bool:
    return not _messages(pool).filter(state=State.SENDING).exists()


def remove(pool: Pool) -> list[str]:
    """Finish with a pool that is shut. Returns what an operator must still do."""
    left = [_delete(post) for post in pool.posts.select_related("message")]
    for message in _messages(pool).filter(state__in=[State.UNKNOWN, State.QUEUED]):
        unknown.give_up(message, ACTOR)
    for seen in updates_about(pool).filter(state=SeenUpdate.State.FAILED):
        dismiss(seen, ACTOR)
    # Last, because it marks the pool as finished. It also takes the slot out of /mine.
    call_off(pool, ACTOR)
    return [task for task in left if task]


def _delete(post: Post) -> str:
    message = post.message
    if not message or message.state in (State.QUEUED, State.CANCELLED, State.FAILED):
        return ""
    if not message.telegram_message_id:
        return f"Telegram never confirmed the post. If it is in {post.place}, delete it by hand."
    place = {"chat_id": message.chat_id, "message_id": message.telegram_message_id}
    outcome = submit("deleteMessage", place, timeout=3 * WAIT).result()
    if outcome.ok or outcome.says("message to delete not found"):
        return ""
    return f"Delete the post in {post.place} by hand. The bot could not: {outcome.error}."


def _messages(pool: Pool) -> QuerySet[Message]:
    own = [pk for pair in pool.posts.values_list("message", "last_edit") for pk in pair if pk]
    claims = list(pool.claims.select_related("holder"))
    for claim in claims:
        prompts = prompts_in(claim.holder.telegram_id or 0)
        own += [each.pk for each in prompts if subject_of(each)[0] == claim.pk]
    return Message.objects.filter(Q(pk__in=own) | Q(claim__in=claims))
