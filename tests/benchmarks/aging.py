"""A year of use, made in bulk. These run in `dibs shell`, on PostgreSQL."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from bot.models import Message
from bot.posts.edits import params_of
from bot.posts.models import Post
from pools.events import series
from pools.events.models import Series
from pools.lifecycle import create_pool
from pools.models import Event, Pool

CHANNEL = -1001000000001
STILL_OPEN = 20
CROWD = (
    "INSERT INTO pools_holder (key, name, username, language, app_language, banned, created_at) "
    "SELECT 'tg:' || n, 'Person', '', '', '', false, now() FROM generate_series(1, {people}) n",
    "INSERT INTO pools_claim "
    "(pool_id, holder_id, state, rank, price_stars, extensions, claimed_at) "
    "SELECT p.id, h.id, 'granted', 0, 0, 0, p.created_at FROM pools_holder h "
    "JOIN pools_pool p ON p.id = (h.id - 1) / {each} + 1",
    "INSERT INTO pools_event (pool_id, holder_id, claim_id, kind, reason, actor, capacity_change, "
    "taken_change, at) SELECT pool_id, holder_id, id, 'granted', '', 'holder', 0, 1, claimed_at "
    "FROM pools_claim ORDER BY id",
)


def fill(pools, people):
    """Sold-out drops that never close, closed drops and past events in turn. Each has a post."""
    now, each, made = timezone.now(), people // pools, []
    for number in range(pools):
        at = now - timedelta(days=365) + timedelta(days=350) * number / pools
        times = [{}, {"closes_at": at}, {"starts_at": at, "remind_seconds": [3600]}][number % 3]
        left = 10 if number >= pools - STILL_OPEN else 0
        pool = Pool(slug=f"pool-{number}", title="A pool", created_at=at, **({} if left else times))
        pool.capacity, pool.remaining = each + left, left
        made.append(pool)
    _store(made)
    with connection.cursor() as cursor:
        for statement in CROWD:
            cursor.execute(statement.format(people=each * pools, each=each))
    _post(made)


def add_series(dates):
    """An hourly event, of which so many dates are over and were posted."""
    first = timezone.now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=2)
    pool = create_pool("hourly", "benchmark", capacity=1, starts_at=first, time_zone="UTC")
    series.repeat(pool, "FREQ=HOURLY", "benchmark")
    its, past = Series.objects.get(), []
    for hours in range(dates + 2, 2, -1):
        at = first - timedelta(hours=hours)
        past.append(Pool(slug=f"hourly-{hours}", title="Hourly", starts_at=at, created_at=at))
        past[-1].series, past[-1].occurrence = its, at.replace(tzinfo=None).isoformat()
    _store(past)
    Series.objects.update(anchor=past[0].occurrence)
    _post([*past, pool])


def _store(pools):
    Pool.objects.bulk_create(pools, 500)
    Event.objects.bulk_create(
        Event(pool=p, kind="created", actor="command", capacity_change=p.capacity, at=p.created_at)
        for p in pools
    )


def _post(pools):
    now = timezone.now()
    seen = {"checked_at": now, "worded_at": now, "chat_seen_at": now}
    posts = [Post(pool=pool, chat_id=CHANNEL, created_by="command", **seen) for pool in pools]
    for post in posts:
        sent = {"state": "sent", "telegram_message_id": post.pool.pk}
        post.message = Message(chat_id=CHANNEL, kind="post", priority=-1, **sent)
        post.message.settled_at = post.pool.created_at
        post.message.params = params_of(post) if post.pool.remaining else {}
    Message.objects.bulk_create([post.message for post in posts], 500)
    Post.objects.bulk_create(posts, 500)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
