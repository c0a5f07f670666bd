"""What a post offers people, and what its operator is told before and after."""

import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot.models import Message
from bot.posts.cards import post_text
from bot.posts.edits import copies_of
from bot.posts.models import Post
from bot.posts.rights import chats_in_trouble, watch_chats
from bot.posts.status import Status, status_of
from pools.lifecycle import change_pool, copy_pool, create_pool
from pools.posts import photos
from pools.posts.designs import OWN_TEXT, change_design, design_of, hints_on_change
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import submit, under
from tests.pools.api.caller import Caller
from tests.support.driver import buttons
from tests.support.pictures import picture, stored

CHANNEL, GROUP = -1001, -1002


@pytest.fixture
def pool(dibs, time_machine):
    time_machine.move_to(timezone.now())
    dibs.telegram.add_chat(CHANNEL, username="games")
    dibs.telegram.add_chat(GROUP, "supergroup", username="talk", bot_is_admin=False)
    return create_pool("keys", "test", capacity=3, max_party=2)


@pytest.fixture
def shown(dibs, time_machine):
    def post_in(chat=CHANNEL):
        time_machine.shift(6)
        dibs.drain()
        return dibs.telegram.messages(chat)[-1]

    return post_in


@pytest.fixture
def olga(db):
    return logged_in("olga", "Operator")


def announce(chat, *flags):
    call_command("announce", "keys", f"--chat={chat}", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_a_post_with_the_link_alone_stays_so_through_edits_and_copies(dibs, pool, shown):
    announce("@games", "--no-buttons")
    assert "reply_markup" not in shown()
    dibs.say(dibs.telegram.person(7), f"/start {shown()['text'].rpartition('?start=')[2]}")
    assert "2 of 3 left\nClaim 👇\nhttps://t.me/" in shown()["text"]
    assert "reply_markup" not in shown()
    assert copies_of(Post.objects.get()).count() == 2
    assert design_of(copy_pool(pool, "again", "test")).no_buttons

    call_command("setpost", "keys", "--buttons")
    assert list(buttons(shown())) == ["Claim", "2 seats"]
    assert (
        Caller("shop").send("PATCH", "pools/keys/post/", {"no_buttons": True}).json()["no_buttons"]
    )
    assert "reply_markup" not in shown()


def test_a_post_keeps_its_button_until_there_is_a_link(pool):
    assert post_text(pool, change_design(pool, "test", no_buttons=True)).buttons


def test_the_pages_say_that_buttons_hide_the_comments(olga, pool):
    announce("@games")
    assert "To keep them" in read(olga, under(pool, "do/announce/"))
    submit(olga, under(pool, "post/"), no_buttons="on")
    assert design_of(pool).no_buttons
    assert "To keep them" not in read(olga, under(pool, "do/announce/"))


def test_a_pool_for_personal_links_has_no_button_that_admits_nobody(pool, shown):
    change_pool(pool, "test", personal_only=True)
    assert "no button or link" in announce("@games")
    assert shown()["text"].endswith("sent a personal link.")
    assert "reply_markup" not in shown()
    change_pool(pool, "test", personal_only=False)
    assert "Claim" in buttons(shown())


@pytest.mark.parametrize(
    ("right", "cure"), [("can_send_photos", "allow photos"), ("can_send_messages", "allow text")]
)
def test_a_group_that_forbids_such_a_post_is_refused_beforehand(dibs, olga, pool, right, cure):
    has_photo = right == "can_send_photos"
    change_design(pool, "test", photo_id=stored() if has_photo else None)
    dibs.telegram.set_permissions(GROUP, **{right: False})
    with pytest.raises(CommandError, match=cure):
        announce("@talk")
    page = submit(olga, under(pool, "do/announce/"), chat="@talk")
    assert cure in (read(olga, page.url) if page.status_code == 302 else page.text)
    assert not Message.objects.exists()

    change_pool(pool, "test", opens_at=timezone.now() + timedelta(hours=1))
    assert cure in announce("@talk", "--at-opening")
    assert status_of(Post.objects.get()) == Status.BLOCKED
    assert "do not let its members" in chats_in_trouble()[GROUP]
    dibs.telegram.set_bot_status(GROUP, "administrator", deliver=False)
    watch_chats()
    assert (status_of(Post.objects.get()), chats_in_trouble()) == (Status.WAITING, {})


def test_a_group_that_forbids_photos_takes_a_text(dibs, pool, shown):
    dibs.telegram.set_permissions(GROUP, can_send_photos=False)
    announce("@talk")
    assert ("3 of 3 left" in shown(GROUP)["text"], chats_in_trouble()) == (True, {})


def test_a_new_description_gets_a_hint_if_the_post_will_not_show_it(pool):
    assert hints_on_change(pool, ["description"]) == []
    change_design(pool, "test", text="Mine")
    assert (hints_on_change(pool, ["description"]), hints_on_change(pool, ["title"])) == (
        [OWN_TEXT],
        [],
    )


def test_a_change_made_while_the_photo_is_being_read_is_not_saved_over(olga, pool, monkeypatch):
    def store_slowly(file, store=photos.store):
        change_design(pool, "test", text="Theirs")
        return store(file)

    monkeypatch.setattr(photos, "store", store_slowly)
    file = SimpleUploadedFile("a.jpg", picture())
    page = submit(olga, under(pool, "post/"), text="Mine", file=file)
    assert "changed this to “Theirs”" in page.text
    assert design_of(pool).text == "Theirs"


def test_a_chosen_photo_is_not_dropped_in_silence(olga, pool):
    file = SimpleUploadedFile("a.jpg", picture())
    assert "not both" in submit(olga, under(pool, "post/"), no_photo="on", file=file).text
