from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from bot.models import Decision, Message
from bot.posts import publishing
from bot.posts.models import Post
from pools.errors import Refused
from pools.lifecycle import create_pool
from pools.models import Pool

ROUNDS = 5


def operators(pool, chat_id, count, **options):
    return [
        partial(publishing.announce, pool, chat_id, f"admin:{n}", **options) for n in range(count)
    ]


@pytest.mark.parametrize("at_opening", [False, True])
def test_operators_who_announce_together_make_one_post(race, at_opening):
    pool = create_pool("keys", "test", opens_at=timezone.now() + timedelta(hours=1))
    for chat_id in range(-ROUNDS, 0):
        assert len(set(race(*operators(pool, chat_id, 7, at_opening=at_opening)))) == 1
    assert (Post.objects.count(), Message.objects.count()) == (ROUNDS, 0 if at_opening else ROUNDS)


def test_announcements_that_race_the_sweep_at_the_opening_make_one_post(race):
    pool = create_pool("keys", "test")
    for chat_id in range(-ROUNDS, 0):
        Pool.objects.update(opens_at=timezone.now() + timedelta(hours=1))
        publishing.announce(pool, chat_id, "test", at_opening=True)
        Pool.objects.update(opens_at=timezone.now())
        race(
            *[publishing.post_opened_pools] * 3,
            *operators(pool, chat_id, 2),
            *operators(pool, chat_id, 2, at_opening=True),
        )
    assert (Post.objects.count(), Message.objects.count()) == (ROUNDS, ROUNDS)


def test_operators_who_post_again_together_queue_it_once(race):
    pool = create_pool("keys", "test")
    post = publishing.announce(pool, -1, "test")
    Message.objects.update(state="failed", settled_at=timezone.now())

    def click():
        try:
            return publishing.post_again(post, "test")
        except Refused:
            return None

    race(*[click] * 4, *operators(pool, -1, 3))
    assert (Message.objects.get().state, Decision.objects.count()) == ("queued", 1)
