import io
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bot.models import Message
from bot.posts import photos as postphotos
from bot.posts import sending
from bot.posts.captions import longest_caption
from bot.posts.models import Post, Upload
from bot.posts.status import Status, status_of
from bot.sandbox import Cut, Error, Sandbox
from bot.sandbox.entities import covered
from bot.sandbox.wire import Attached
from pools.lifecycle import call_off, change_pool, create_pool
from pools.posts.designs import change_design, design_of
from pools.posts.models import Photo, PostDesign
from tests.bot.outbox.conftest import clock as clock
from tests.support.conformance import check_result
from tests.support.driver import buttons
from tests.support.pictures import colour_of, stored

CHATS = {"@one": -1001, "@two": -1002, "@three": -1003}
LINK = "https://t.me/DibsSandboxBot?start=keys"


@pytest.fixture
def plain(dibs, clock):
    for name, chat in CHATS.items():
        dibs.telegram.add_chat(chat, title=name[1:], username=name[1:])
    return create_pool("keys", "test", title="Keys", description="<b>1 & 2</b>", capacity=2)


@pytest.fixture
def pool(plain):
    change_design(plain, "test", photo_id=stored(), text="😀 <i>{free}</i> <3", button="Mine!")
    return plain


@pytest.fixture
def shown(dibs, clock):
    """Lets time pass, and gives the one post in a chat."""

    def post(chat="@one"):
        clock.shift(11)
        dibs.drain()
        (message,) = dibs.telegram.messages(chat)
        return message

    return post


def run(*command):
    call_command(*command, stdout=(out := io.StringIO()))
    return out.getvalue()


def announce(*chats):
    return run("announce", "keys", *(f"--chat={chat}" for chat in chats or ["@one"]))


def uploaded(telegram):
    """For each call with a photo, whether it carried the file."""
    given = (call.params.get("photo") or call.params.get("media") for call in telegram.calls)
    photos = (each["media"] if isinstance(each, dict) else each for each in given if each)
    return [isinstance(photo, Attached) for photo in photos]


def formatted(post):
    return [(each["type"], covered(post["caption"], each)) for each in post["caption_entities"]]


@pytest.mark.both
def test_several_chats_share_one_upload_and_one_count(dibs, pool, shown):
    assert announce(*CHATS, "-1001").count("is queued") == 3
    post = shown()
    check_result("sendPhoto", post)
    assert uploaded(dibs.telegram) == [True, False, False]
    assert post["caption"] == f"Keys\n\n😀 {{free}} <3\n\n2 of 2 left\n{LINK}"
    assert formatted(post) == [("bold", "Keys"), ("italic", "{free}")]

    dibs.press(dibs.telegram.person(1), "claim:keys", shown("@two"))
    for chat in CHATS:
        assert "1 of 2 left" in shown(chat)["caption"]
        assert buttons(shown(chat)) == {"Mine!": "claim:keys"}
        assert colour_of(dibs.telegram.photo_in(shown(chat))) == "red"
    assert len(dibs.telegram.calls_to("editMessageCaption")) == 3


def test_posts_that_wait_for_an_upload_hold_nothing_else_up(dibs, pool, queue):
    announce(*CHATS)
    queue()
    dibs.sender.step()
    dibs.sender.settle_ended = lambda: None
    dibs.sender.step()
    assert sorted(each.message.kind for each in dibs.sender.in_flight.values()) == ["post", "reply"]
    del dibs.sender.settle_ended
    dibs.sender.finish()


@pytest.mark.parametrize("chat", ["@nowhere", "t.me/+abc", "-1009"])
def test_one_bad_chat_stops_them_all(dibs, pool, chat):
    with pytest.raises(CommandError, match="Nothing was posted") as refusal:
        announce("@one", chat, "@two")
    assert chat in str(refusal.value)
    assert not Post.objects.exists()


def test_the_description_stays_plain(plain, shown):
    announce()
    assert "<b>1 & 2</b>" in shown()["text"]


def test_the_operators_label_is_only_for_a_pool_that_has_slots(dibs, pool, shown):
    announce()
    change_pool(pool, "test", capacity=0)
    assert list(buttons(shown())) == ["Winners: collect here"]
    change_pool(pool, "test", capacity=2, closes_at=timezone.now())
    assert list(buttons(shown())) == ["Winners: collect here"]
    call_off(pool, "test")
    assert (buttons(shown()), "photo" in shown()) == ({}, True)


def test_a_photo_is_added_and_changed_by_edits_and_cannot_be_removed(dibs, plain, shown):
    announce("@one", "@two")
    assert "photo" not in shown()
    for colour in ("red", "blue"):
        change_design(plain, "test", photo_id=stored(colour))
        assert colour_of(dibs.telegram.photo_in(shown())) == colour
        assert (list(buttons(shown())), "2 of 2" in shown()["caption"]) == (["Claim"], True)
    assert uploaded(dibs.telegram) == [True, False, True, False]
    assert dibs.telegram.calls_to("editMessageCaption") == []

    said = run("setpost", "keys", "--no-photo", "--post-text=New")
    assert "cannot take a photo off a post, so it stays in one (@one), two (@two)." in said
    assert (colour_of(dibs.telegram.photo_in(shown())), shown()["caption"][6:9]) == ("blue", "New")
    announce("@three")
    assert "photo" not in shown("@three")


@pytest.mark.parametrize("then", ["red", None])
def test_a_refused_photo_does_not_count_as_shown(dibs, plain, shown, then):
    announce()
    shown()
    dibs.telegram.fail("editMessageMedia", Error(400, "Bad Request: IMAGE_PROCESS_FAILED"))
    change_design(plain, "test", photo_id=stored())
    assert "photo" not in shown()
    change_design(plain, "test", photo_id=then and stored(then))
    assert ("photo" in shown()) == bool(then)
    assert status_of(Post.objects.get()) == Status.LIVE


def test_a_photo_that_a_restore_has_forgotten_does_not_end_the_edits(dibs, plain, shown):
    announce()
    shown()
    change_design(plain, "test", photo_id=stored())
    shown()
    Post.objects.update(last_edit=None)
    PostDesign.objects.all().delete()
    change_pool(plain, "test", capacity=7)
    shown()
    assert "7 of 7" in shown()["caption"]


def test_an_id_that_telegram_rejects_is_replaced_by_one_upload(dibs, pool, shown):
    announce()
    shown()
    dibs.telegram.forget_file_ids()
    announce("@two", "@three")
    assert shown("@two")["photo"] == shown("@three")["photo"]
    assert uploaded(dibs.telegram).count(True) == 2
    assert Upload.objects.get().file_id == shown("@two")["photo"][-1]["file_id"]


def test_another_bot_uploads_for_itself(dibs, pool, shown, settings, clock):
    announce()
    shown()
    with Sandbox("77:other") as other:
        other.add_chat(-1002, username="two")
        settings.TELEGRAM_API_URL, settings.TELEGRAM_BOT_TOKEN = other.url, other.token
        announce("@two")
        dibs.drain()
        assert (uploaded(other), len(other.messages("@two"))) == ([True], 1)


def test_an_upload_that_never_left_goes_later(dibs, pool, shown):
    announce()
    dibs.telegram.refuse_connections()
    dibs.send_once()
    assert Message.objects.get().state == "queued"
    dibs.telegram.accept_connections()
    assert "photo" in shown()


def test_an_upload_outlasts_a_database_that_is_away(dibs, pool, shown, monkeypatch):
    def away(digest):
        raise OperationalError("the connection is closed")

    announce()
    with monkeypatch.context() as patch:
        patch.setattr(sending, "_file", away)
        dibs.send_once()
    assert "photo" in shown()


def test_an_upload_with_no_answer_is_not_repeated_and_a_reply_proves_it(dibs, pool, shown):
    dibs.telegram.add_chat(-1004, "supergroup", username="talk")
    dibs.telegram.fail("sendPhoto", Cut(accepted=True))
    announce("@talk", "@one")
    post = shown("@talk")
    assert "photo" in shown("@one")
    assert status_of(Post.objects.get(chat_id=-1004)) == Status.UNKNOWN

    ann = dibs.telegram.person(1)
    ann.join(-1004, deliver=False)
    dibs.post(ann.say("Nice", -1004, reply_to=post, deliver=False))
    assert Post.objects.get(chat_id=-1004).message.telegram_message_id == post["message_id"]


def test_the_longest_text_that_can_be_saved_is_never_cut(dibs, pool, shown):
    opens = timezone.now() + timedelta(hours=1)
    pool = change_pool(pool, "test", opens_at=opens, capacity=10**9)
    announce()
    room = 1024 - longest_caption(pool, PostDesign(text="x")) + 1
    with pytest.raises(ValidationError, match="Shorten its text by 1,"):
        change_design(pool, "test", text="😀" * (room + 1))
    change_design(pool, "test", text="😀" * room)
    assert (len(shown()["caption"]), shown()["caption"].count("😀")) == (1024, room)


def test_a_caption_that_has_grown_too_long_is_cut_in_the_operators_words(dibs, pool, shown):
    opens = timezone.now() + timedelta(hours=1)
    change_pool(pool, "test", opens_at=opens)
    announce()
    shown()
    text = f"<i>{'😀' * 1000}</i> <u>gone</u>"
    assert "the post is cut" in run("setpost", "keys", "--no-photo", f"--post-text={text}")
    post = shown()
    assert len(post["caption"]) == 1024
    assert "😀…\n\n2 to give out" in post["caption"] and post["caption"].endswith(LINK)
    _, italic, (kind, time) = formatted(post)
    assert italic == ("italic", "😀" * post["caption"].count("😀"))
    assert (kind, f"{opens.astimezone(pool.zone):%H:%M}" in time) == ("date_time", True)


def test_a_claim_reads_neither_design_nor_photo(dibs, pool):
    with CaptureQueriesContext(connection) as queries:
        dibs.post(dibs.telegram.person(1).say("/claim keys", deliver=False))
    assert pool.claims.count() == 1
    assert not [q for q in queries if "pools_photo" in q["sql"] or "postdesign" in q["sql"]]


@pytest.mark.both
def test_pruning_keeps_the_photos_that_are_in_use(dibs, pool, shown, clock):
    posted = design_of(pool).photo_id
    announce()
    shown()
    change_design(pool, "test", photo_id=None)
    other = change_design(create_pool("other", "test"), "test", photo_id=stored("blue"))
    stored("black")
    clock.shift(postphotos.KEEP_UNUSED * 2)
    just_chosen = stored("white")
    run("prune")
    assert {photo.pk for photo in Photo.objects.all()} == {posted, other.photo_id, just_chosen}
