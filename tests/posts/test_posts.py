from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot.models import Message
from bot.outbox import unknown
from bot.posts.edits import refresh_posts
from bot.sandbox import Cut, Error
from pools.lifecycle import change_pool, create_pool
from tests.bot.outbox.conftest import clock as clock
from tests.support.driver import buttons

CHANNEL = -1001234
LINK = "https://t.me/DibsSandboxBot?start=keys"


@pytest.fixture
def pool(dibs, clock):
    dibs.telegram.add_chat(CHANNEL, username="drops")
    return create_pool("keys", "test", title="Keys <3", capacity=3)


def post(dibs):
    dibs.drain()
    (message,) = dibs.telegram.messages(CHANNEL)
    return message


def edits(dibs):
    return len(dibs.telegram.calls_to("editMessageText"))


def test_the_count_follows_by_throttled_edits(dibs, pool, clock):
    call_command("announce", "keys", "--chat", "@drops")
    assert post(dibs)["text"] == f"Keys <3\n\n3 of 3 left\n{LINK}"
    for user_id in (1, 2):
        dibs.press(dibs.telegram.person(user_id), buttons(post(dibs))["Claim"], post(dibs))
    assert edits(dibs) == 0
    for _ in range(3):
        clock.shift(6)
        assert post(dibs)["text"].endswith(f"1 of 3 left\n{LINK}")
    assert edits(dibs) == 1
    change_pool(pool, "test", closes_at=timezone.now() + timedelta(hours=1))
    clock.shift(1800)
    assert post(dibs)["text"].endswith(f"1 of 3 left\n{LINK}")
    clock.shift(1801)
    assert post(dibs)["text"].endswith(f"Closed\n{LINK}")
    assert list(buttons(post(dibs))) == ["Winners: collect here"]


def test_a_post_for_the_opening_follows_a_change_of_time_and_goes_once(dibs, pool, clock):
    change_pool(pool, "test", opens_at=timezone.now() + timedelta(hours=1))
    for _ in range(2):
        call_command("announce", "keys", "--chat", str(CHANNEL), "--at-opening")
    change_pool(pool, "test", opens_at=timezone.now() + timedelta(hours=2))
    clock.shift(3700)
    dibs.drain()
    assert not dibs.telegram.messages(CHANNEL)
    clock.shift(3700)
    assert post(dibs)["text"].endswith(f"3 of 3 left\n{LINK}")


@pytest.mark.parametrize("marked_sent", [False, True])
def test_an_unknown_post_is_edited_once_a_press_proves_it(dibs, pool, clock, marked_sent):
    dibs.telegram.fail("sendMessage", Cut())
    call_command("announce", "keys", "--chat", str(CHANNEL))
    dibs.drain()
    if marked_sent:
        assert unknown.mark_sent(Message.objects.get(), "admin:ann")
    dibs.press(dibs.telegram.person(1), "claim:keys", post(dibs))
    clock.shift(6)
    assert post(dibs)["text"].endswith(f"2 of 3 left\n{LINK}")


def test_an_unknown_edit_is_simply_made_again(dibs, pool, clock):
    call_command("announce", "keys", "--chat", str(CHANNEL))
    dibs.telegram.fail("editMessageText", Cut())
    dibs.press(dibs.telegram.person(1), "claim:keys", post(dibs))
    for _ in range(2):
        clock.shift(6)
        dibs.drain()
    assert (edits(dibs), Message.objects.get(kind="edit").state) == (2, "sent")


def test_a_deleted_post_is_left_alone(dibs, pool, clock):
    call_command("announce", "keys", "--chat", str(CHANNEL))
    dibs.telegram.fail("editMessageText", Error(400, "Bad Request: message to edit not found"))
    for user_id in (1, 2, 3):
        clock.shift(6)
        dibs.press(dibs.telegram.person(user_id), "claim:keys", post(dibs))
    assert edits(dibs) == 1


@pytest.mark.parametrize(
    ("chat", "cause"), [("@nowhere", "chat not found"), ("7", "not a channel")]
)
def test_a_bad_chat_is_named(pool, chat, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("announce", "keys", "--chat", chat)


def test_a_quiet_post_costs_the_sweep_nothing(dibs, pool, clock, django_assert_num_queries):
    call_command("announce", "keys", "--chat", str(CHANNEL))
    clock.shift(600)
    dibs.drain()
    clock.shift(600)
    with django_assert_num_queries(1):
        refresh_posts()
