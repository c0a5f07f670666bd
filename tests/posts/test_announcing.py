import io
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from bot.channels.supergroups import follow_migration
from bot.identity import profile
from bot.models import Message
from bot.posts import publishing
from bot.posts.models import Post
from pools.lifecycle import call_off, change_pool, create_pool

GAMES, FORUM = -1001234567890, -1002222222222


@pytest.fixture
def pool(dibs, time_machine):
    time_machine.move_to(timezone.now())
    dibs.telegram.add_chat(GAMES, title="Games", username="games")
    dibs.telegram.add_chat(FORUM, "forum", username="talk")
    return create_pool("keys", "test", capacity=3)


@pytest.fixture
def later(pool):
    return change_pool(pool, "test", opens_at=timezone.now() + timedelta(hours=1))


def announce(chat="@games", *flags):
    call_command("announce", "keys", f"--chat={chat}", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def posted(dibs, chat=GAMES):
    dibs.drain()
    return [message for message in dibs.telegram.messages(chat) if "text" in message]


@pytest.mark.parametrize("link", ["https://t.me/games", "t.me/games/7", "t.me/c/1234567890/7"])
def test_a_link_names_a_channel(dibs, pool, link):
    """Field case 29."""
    assert announce(link) == "The post of keys in Games (@games) is queued.\n"
    assert len(posted(dibs)) == 1


@pytest.mark.parametrize(
    "link", ["t.me/talk/{}", "t.me/c/2222222222/{}/90", "t.me/talk/9?thread={}"]
)
def test_a_link_names_a_topic(dibs, pool, time_machine, link):
    topic = dibs.telegram.add_topic(FORUM)
    announce(link.format(topic))
    announce("t.me/talk/1")
    posted(dibs, FORUM)
    time_machine.shift(6)
    assert [post.get("message_thread_id") for post in posted(dibs, FORUM)] == [topic, None]
    assert not dibs.telegram.calls_to("editMessageText")
    change_pool(pool, "test", title="Locks")
    for _ in range(3):
        time_machine.shift(6)
        shown = posted(dibs, FORUM)
    assert ["Locks" in post["text"] for post in shown] == [True, True]


@pytest.mark.parametrize(
    ("chat", "cause"), [("https://t.me/+AbCd", "invite link"), ("t.me/c/5/7", "chat not found")]
)
def test_a_link_that_leads_nowhere_is_refused(pool, chat, cause):
    with pytest.raises(CommandError, match=cause):
        announce(chat)
    assert not Post.objects.exists()


def test_an_id_is_queued_while_telegram_is_away(dibs, pool):
    dibs.telegram.refuse_connections()
    assert announce(GAMES) == f"The post of keys in {GAMES} is queued.\n"
    dibs.telegram.accept_connections()
    assert len(posted(dibs)) == 1


def test_the_operator_hears_at_once_that_the_bot_may_not_post(dibs, later):
    dibs.telegram.set_bot_status(GAMES, "administrator", can_post=False, deliver=False)
    assert "an admin there that may post" in announce("@games", "--at-opening")


def test_the_first_post_of_an_install_knows_the_bots_name(dibs, pool):
    assert not profile().username
    announce()
    assert f"https://t.me/{profile().username}?start=keys" in str(Message.objects.get().params)


def test_a_double_click_posts_once_and_a_reminder_posts_again(dibs, pool, time_machine):
    announce()
    assert "already queued" in announce()
    assert len(posted(dibs)) == 1
    assert "no second one" in announce()
    time_machine.shift(61)
    announce()
    assert len(posted(dibs)) == 2


@pytest.mark.parametrize("flags", [(), ("--at-opening",)])
@pytest.mark.parametrize("swept", [False, True])
def test_an_announcement_just_after_the_opening_is_the_one_that_waited(
    dibs, later, time_machine, swept, flags
):
    announce("@games", "--at-opening")
    time_machine.shift(3601)
    if swept:
        dibs.drain()
    announce("@games", *flags)
    posted(dibs)
    time_machine.shift(600)
    announce("@games", "--at-opening")
    assert len(posted(dibs)) == 1


def test_a_teaser_leaves_the_post_for_the_opening(dibs, later, time_machine):
    announce("@games", "--at-opening")
    announce()
    assert len(posted(dibs)) == 1
    time_machine.shift(3601)
    assert len(posted(dibs)) == 2


def test_a_pool_that_is_called_off_is_not_posted(dibs, later, time_machine):
    announce("@games", "--at-opening")
    call_off(later, "test")
    time_machine.shift(3601)
    with pytest.raises(CommandError, match="called off"):
        announce()
    assert posted(dibs) == []


def test_a_group_and_its_supergroup_get_one_post(later):
    for chat_id in (-4001, GAMES):
        publishing.announce(later, chat_id, "test", at_opening=True)
    follow_migration(-4001, GAMES)
    assert [post.chat_id for post in Post.objects.filter(waits_for_opening=True)] == [GAMES]


@pytest.mark.both
def test_the_database_refuses_a_twin_and_the_migration_drops_old_ones(later):
    def wait_in(chat_id, waits=True):
        return Post.objects.create(pool=later, chat_id=chat_id, waits_for_opening=waits)

    kept = [wait_in(GAMES, waits=False), wait_in(GAMES), wait_in(FORUM)]
    with pytest.raises(IntegrityError), transaction.atomic():
        wait_in(GAMES)
    connection.check_constraints()
    connection.cursor().execute("DROP INDEX post_waits_once")
    wait_in(GAMES), wait_in(GAMES)
    import_module("bot.migrations.0006_posts_and_gates").drop_twins(apps, None)
    assert list(Post.objects.order_by("pk")) == kept
