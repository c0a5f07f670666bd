"""Posting each date of a series where the one before it was posted."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from bot.posts.models import Post
from bot.posts.publishing import announce
from pools.events.dates import ACTOR
from pools.events.models import Series
from pools.kinds import not_over
from pools.kit import jobs
from pools.locks import lock_pools
from pools.models import Pool

# What is known of a chat, which a new post there need not learn again.
OF_THE_CHAT = ("chat_name", "in_group")


@jobs.sweep("series posts", if_any=Series)
def post_due_dates() -> None:
    """When a date opens or, if it has no opening, when the dates before it are over."""
    now = timezone.now()
    earlier = Pool.objects.filter(series=OuterRef("series"), occurrence__lt=OuterRef("occurrence"))
    due = Pool.objects.unclosed(now).filter(
        Q(opens_at__lte=now)
        | Q(~Exists(earlier.filter(not_over(now), called_off_at=None)), opens_at=None),
        ~Exists(Post.objects.filter(pool=OuterRef("pk"))),
        Exists(earlier.filter(posts__isnull=False)),
        series__is_posted=True,
        paused=False,
    )
    jobs.for_each("pool", due, _post)


def posts_before(pool: Pool) -> QuerySet[Post]:
    """Those of the last earlier date that has any, less those that were given up."""
    earlier = Post.objects.filter(pool__series=pool.series_id, pool__occurrence__lt=pool.occurrence)
    latest = earlier.order_by("-pool__occurrence").values("pool")[:1]
    return Post.objects.filter(pool=latest, given_up_by="").order_by("pk")


def _post(pool: Pool) -> None:
    if not (models := {(each.chat_id, each.topic_id): each for each in posts_before(pool)}):
        return
    with transaction.atomic():
        (pool,) = lock_pools([pool.pk])
        if pool.shut_because(timezone.now()) or pool.posts.exists():
            return
        for model in models.values():
            post = announce(pool, model.chat_id, ACTOR, topic_id=model.topic_id)
            Post.objects.filter(pk=post.pk).update(**{n: getattr(model, n) for n in OF_THE_CHAT})
