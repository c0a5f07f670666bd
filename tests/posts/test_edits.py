import pytest
from django.core.management import call_command

from bot.models import Message
from bot.outbox import pacing, unknown
from bot.posts import publishing
from bot.posts.models import Post
from bot.posts.rights import watch_chats
from bot.posts.status import Status, status_of
from bot.sandbox import Error
from pools.admin.display import page_of
from pools.lifecycle import call_off, change_pool, create_pool
from tests.bot.outbox.conftest import clock as clock
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import operate

CHANNEL = -1001234


@pytest.fixture
def pool(dibs, clock):
    dibs.telegram.add_chat(CHANNEL, title="<i>Drops", username="drops")
    return create_pool("keys", "test", title="First", capacity=3)


@pytest.fixture
def after(dibs, clock):
    """Lets time pass, and gives the titles that the channel then shows."""

    def shown(seconds):
        clock.shift(seconds)
        dibs.drain()
        return [post["text"].partition("\n")[0] for post in dibs.telegram.messages(CHANNEL)]

    return shown


@pytest.fixture
def olga(db):
    return logged_in("olga", "Operator")


def announce(slug="keys"):
    call_command("announce", slug, "--chat", "@drops")


def status():
    return status_of(Post.objects.get())


def let_post(dibs, may):
    dibs.telegram.set_bot_status(CHANNEL, "administrator", can_post=may, deliver=False)


def test_one_refused_edit_does_not_end_the_edits(dibs, pool, after):
    """Field case 23."""
    announce()
    after(0)
    dibs.telegram.fail("editMessageText", Error(400, "Bad Request: something new"), times=2)
    change_pool(pool, "test", title="Second")
    assert (after(6), status()) == (["First"], Status.EDIT_REFUSED)
    change_pool(pool, "test", title="Third")
    assert (after(21), status()) == (["Third"], Status.LIVE)
    change_pool(pool, "test", title="Fourth")
    assert after(6) == ["Fourth"]


def test_refused_edits_back_off_and_go_on_as_soon_as_the_rights_are_back(dibs, pool, after):
    announce()
    after(0)
    let_post(dibs, False)
    change_pool(pool, "test", title="Second")
    for _ in range(16):
        after(11)
    assert len(dibs.telegram.calls_to("editMessageText")) == 5
    watch_chats()
    let_post(dibs, True)
    assert after(4) == ["First"]
    watch_chats()
    assert (after(0), status()) == (["Second"], Status.LIVE)


def test_a_deleted_post_is_not_edited_and_can_be_made_anew(dibs, pool, after, olga):
    announce()
    after(0)
    dibs.telegram.delete_message(CHANNEL, Message.objects.get().telegram_message_id)
    change_pool(pool, "test", title="Second")
    assert (after(6), after(600), status()) == ([], [], Status.GONE)
    assert len(dibs.telegram.calls_to("editMessageText")) == 1
    operate(olga, Post.objects.get(), "post_again")
    assert after(4) == ["Second"]
    change_pool(pool, "test", title="Third")
    assert after(6) == ["Third"]


@pytest.mark.parametrize("first", ["Post again", "Announce", "Resend"])
def test_a_refused_post_goes_once_whatever_is_clicked(dibs, pool, after, olga, first):
    """Field case 24."""
    announce()
    let_post(dibs, False)
    assert (after(0), status()) == ([], Status.REFUSED)
    post, refused = Post.objects.get(), Message.objects.get()
    for page in (page_of(pool), page_of(post)):
        html = read(olga, page)
        for words in ("&lt;i&gt;Drops (@drops)", "Refused by", "an admin there", "/do/post_again/"):
            assert words in html
    let_post(dibs, True)
    change_pool(pool, "test", title="Second")
    clicks = {
        "Post again": lambda: operate(olga, post, "post_again"),
        "Announce": announce,
        "Resend": lambda: unknown.resend(refused, "admin:olga"),
    }
    for click in (clicks[first], *clicks.values()):
        click()
    if first == "Resend":
        after(6)
    assert after(6) == ["Second"]
    assert len(dibs.telegram.calls_to("editMessageText")) == (first == "Resend")
    assert "Nothing was posted" in operate(olga, post, "post_again")


def test_a_viewer_cannot_post_again(dibs, pool, after):
    announce()
    let_post(dibs, False)
    after(0)
    viewer, post = logged_in("vic", "Viewer"), Post.objects.get()
    assert "/do/post_again/" not in read(viewer, page_of(pool))
    assert viewer.post(f"/admin/bot/post/{post.pk}/do/post_again/").status_code == 403


def test_a_post_that_is_given_up_is_not_tried_again(dibs, pool, after, olga):
    announce()
    after(0)
    let_post(dibs, False)
    change_pool(pool, "test", title="Second")
    after(6)
    operate(olga, Post.objects.get(), "give_up")
    let_post(dibs, True)
    assert (after(600), status()) == (["First"], Status.GIVEN_UP)


def test_a_post_that_waits_in_the_queue_is_reworded_there(dibs, pool, after):
    pacing.pause_sending("test")
    announce()
    change_pool(pool, "test", title="Second")
    after(6)
    pacing.resume_sending()
    assert after(0) == after(6) == ["Second"]
    assert not dibs.telegram.calls_to("editMessageText")


def test_posts_in_older_words_are_edited_one_at_a_time(dibs, pool, after, clock):
    over = create_pool("over", "test", title="Over", capacity=1)
    for slug in ("keys", "over"):
        announce(slug)
        Message.objects.filter(state="queued").update(params={"text": "Old words"})
        after(4)
    call_off(over, "test")
    # As after an upgrade: long since compared with their pools, and never with today's wording.
    clock.shift(3600)
    Post.objects.update(
        checked_at=pool.created_at + publishing.SAME_ANNOUNCEMENT * 30, worded_at=None
    )
    dibs.sweep()
    dibs.sweep()
    assert Message.objects.filter(kind="edit", state="queued").count() == 1
    after(4)
    assert after(4) == ["First", "Over"]


def test_a_post_in_a_group_that_became_a_supergroup_can_be_made_anew(dibs, pool, after):
    dibs.telegram.add_chat(-4001, "group")
    post = publishing.announce(pool, -4001, "test")
    after(0)
    dibs.telegram.migrate_chat(-4001, -1004001, deliver=False)
    change_pool(pool, "test", title="Second")
    after(6)
    assert status() == Status.LEFT_BEHIND
    publishing.post_again(post, "test")
    after(6)
    assert dibs.telegram.messages(-1004001)[-1]["text"].startswith("Second")


def test_a_post_shows_its_chats_present_name(dibs, pool, after, olga):
    publishing.announce(pool, CHANNEL, "test")
    watch_chats()
    assert "&lt;i&gt;Drops (@drops)" in read(olga, "/admin/bot/post/")
    dibs.telegram.rename_chat(CHANNEL, title="Arcade", username="arcade")
    after(601)
    watch_chats()
    assert "Arcade (@arcade)" in read(olga, "/admin/bot/post/")
