"""Posting each date of a series in the chats in which the series was last posted."""

from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bot.posts.edits import calls_settled
from bot.posts.models import Post
from bot.posts.publishing import announce
from pools import activity
from pools.events.dates import ACTOR
from pools.events.models import Series
from pools.kinds import DATE
from pools.kit import jobs
from pools.locks import lock_pools
from pools.models import Pool

# A new post in the same chat need not ask Telegram for these again.
OF_THE_CHAT = ("chat_name", "in_group")


@jobs.sweep(
    "series posts",
    if_any=Series,
    wakes_for=lambda now: [*activity.pools_moved(now), calls_settled(now)],
)
def post_due_dates() -> None:
    """Post a date when it opens or, if it has no opening, when those before it have ended.

    One that names no end counts until its start, or the next post would come in the night.
    """
    now = timezone.now()
    # An index finds these, so the dates of the past are never read.
    ahead = Q(starts_at__gt=now) | Q(closes_at__gt=now) | Q(ends_at__gt=now)
    live = Pool.objects.filter(ahead, series__is_posted=True, called_off_at=None)
    has_post = Exists(Post.objects.filter(pool=OuterRef("pk")))
    # For each series, the date of the first that has not ended.
    first_running: dict[int | None, datetime] = {}
    due = []
    for pool in live.annotate(date=DATE, has_post=has_post).order_by("date", "pk"):
        is_first = first_running.get(pool.series_id, pool.date) == pool.date
        if (pool.ends_at or pool.date) > now:
            first_running.setdefault(pool.series_id, pool.date)
        is_its_turn = pool.opens_at <= now if pool.opens_at else is_first
        if is_its_turn and not (pool.has_post or pool.paused) and pool.is_unclosed(now):
            due.append(pool)
    jobs.for_each("pool", due, _post)


def posts_before(pool: Pool) -> QuerySet[Post]:
    """Those of the last earlier date that has any, less those that were given up."""
    earlier = Post.objects.filter(pool__series=pool.series_id, pool__occurrence__lt=pool.occurrence)
    latest = earlier.order_by("-pool__occurrence").values("pool")[:1]
    return Post.objects.filter(pool=latest, given_up_by="").order_by("pk")


def _post(pool: Pool) -> None:
    if not (by_chat := {(each.chat_id, each.topic_id): each for each in posts_before(pool)}):
        return
    with transaction.atomic():
        (pool,) = lock_pools([pool.pk])
        if pool.shut_because(timezone.now()) or pool.posts.exists():
            return
        for old in by_chat.values():
            post = announce(pool, old.chat_id, ACTOR, topic_id=old.topic_id)
            Post.objects.filter(pk=post.pk).update(**{n: getattr(old, n) for n in OF_THE_CHAT})
