from django.core.management import call_command

from bot.models import Attempt, Message
from bot.posts import publishing
from bot.posts.models import Post
from bot.sandbox import Error
from pools.lifecycle import change_pool, create_pool
from pools.models import Pool
from tests.config.troubles import ago, run_chores, trouble

DROPS = -1001234


def announced_pool(telegram, *flags, **fields):
    telegram.add_chat(DROPS, title="Drops", username="drops")
    pool = create_pool("keys", "command", capacity=9, **fields)
    call_command("announce", "keys", "--chat", "@drops", *flags)
    return pool


def let_post(telegram, may):
    telegram.set_bot_status(DROPS, "administrator", can_post=may, deliver=False)


def send_without_waiting(dibs):
    Post.objects.update(checked_at=ago(seconds=6))
    Attempt.objects.update(busy_until=ago())
    dibs.drain()


@trouble(f"post_blocked:{DROPS}")
def the_bot_loses_its_rights_before_the_opening(telegram):
    announced_pool(telegram, "--at-opening", opens_at=ago(hours=-1))
    let_post(telegram, False)
    run_chores("chats with posts")
    yield "cannot make the post of keys in Drops (@drops)", "an admin there that may post"
    let_post(telegram, True)
    run_chores("chats with posts")


@trouble(f"post_refused:{DROPS}")
def the_post_for_the_opening_is_refused(dibs, telegram):
    """Field case 24."""
    announced_pool(telegram, "--at-opening", opens_at=ago(hours=-1))
    let_post(telegram, False)
    Pool.objects.update(opens_at=ago())
    dibs.drain()
    yield "refused the post of keys in Drops (@drops)", "not enough rights", "Post again"
    let_post(telegram, True)
    publishing.post_again(Post.objects.get(), "admin:olga")
    send_without_waiting(dibs)
    assert len(telegram.messages(DROPS)) == 1


@trouble(f"edit_refused:{DROPS}")
def an_edit_is_refused(dibs, telegram):
    """Field case 23. The warning stays while the edit is queued again."""
    pool = announced_pool(telegram)
    dibs.drain()
    telegram.fail("editMessageText", Error(400, "Bad Request: message can't be edited"))
    change_pool(pool, "command", capacity=5)
    send_without_waiting(dibs)
    Message.objects.update(settled_at=ago(seconds=11))
    dibs.sweep()
    assert Post.objects.get().last_edit.state == "queued"
    yield "refuses to edit the post of keys in Drops", "tries again by itself"
    send_without_waiting(dibs)


@trouble(f"post_gone:{DROPS}")
def the_post_is_deleted(dibs, telegram):
    pool = announced_pool(telegram)
    dibs.drain()
    telegram.delete_message(DROPS, Message.objects.get().telegram_message_id)
    change_pool(pool, "command", capacity=5)
    send_without_waiting(dibs)
    yield "in Drops (@drops) has been deleted", "Post again", "Give up"
    publishing.give_up(Post.objects.get(), "admin:olga")
