"""Posting each date of a series in the chats in which the series was last posted."""

from datetime import datetime
from operator import itemgetter

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bot.posts.edits import calls_settled
from bot.posts.models import Post
from bot.posts.publishing import announce
from pools import activity
from pools.events.dates import ACTOR
from pools.events.models import Series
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
    dates = [(date, pool) for pool in live if (date := pool.kind.date)]
    # For each series, the date of the first that has not ended.
    running = [(date, pool) for date, pool in dates if (pool.ends_at or date) > now]
    first = {pool.series_id: at for at, pool in sorted(running, key=itemgetter(0), reverse=True)}

    def has_its_turn(date: datetime, pool: Pool) -> bool:
        return pool.opens_at <= now if pool.opens_at else date <= first.get(pool.series_id, date)

    ready = [pool.pk for date, pool in dates if has_its_turn(date, pool)]
    unposted = ~Exists(Post.objects.filter(pool=OuterRef("pk")))
    due = Pool.objects.unclosed(now).filter(unposted, pk__in=ready, paused=False)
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
