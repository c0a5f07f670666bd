import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from bot.models import Message
from bot.posts.models import Post
from pools.admin.display import page_of
from pools.lifecycle import create_pool
from pools.posts.designs import change_design, design_of
from tests.config.accounts import logged_in, read, told
from tests.pools.admin.pages import Fields, fields, submit, under
from tests.support.pictures import colour_of, picture, stored


@pytest.fixture
def pool(db):
    return create_pool("keys", "test", capacity=3)


@pytest.fixture
def olga(db):
    return logged_in("olga", "Operator")


def test_a_mistake_in_the_text_does_not_lose_the_chosen_photo(olga, pool):
    page = under(pool, "post/")
    refused = submit(olga, page, text="<b>Hi", file=SimpleUploadedFile("a.jpg", picture("blue")))
    assert "is never closed" in refused.text
    assert design_of(pool).photo is None
    saved = olga.post(page, Fields(refused.text).values | {"text": "<b>Hi</b>"})
    assert told(saved) == "The post is saved."
    assert colour_of(bytes(design_of(pool).photo.content)) == "blue"

    submit(olga, page, no_photo="on")
    assert (design_of(pool).photo, design_of(pool).text) == (None, "<b>Hi</b>")


def test_a_stale_page_undoes_nobodys_change(olga, pool):
    page = under(pool, "post/")
    stale = fields(olga, page)
    change_design(pool, "test", photo_id=stored(), text="Theirs")
    olga.post(page, stale | {"button": "Mine"})
    assert "Someone else changed this" in olga.post(page, stale | {"text": "Mine"}).text
    design = design_of(pool)
    assert (design.photo_id, design.text, design.button) == (stored(), "Theirs", "Mine")


def test_a_viewer_sees_the_post_and_changes_nothing(pool):
    change_design(pool, "test", photo_id=stored(), button="<i>Mine")
    viewer, photo = logged_in("vera", "Viewer"), f"/admin/bot/post/photos/{stored()}/"
    page = read(viewer, under(pool, "post/"))
    assert photo in page and "&lt;i&gt;Mine" in page and "<textarea" not in page
    assert colour_of(viewer.get(photo).content) == "red"
    for path in ("post/", "post/preview/"):
        assert viewer.post(under(pool, path), {"text": "x"}).status_code == 403
    assert logged_in("nobody").get(photo).status_code == 403


def test_announce_shows_the_post_and_takes_several_chats(dibs, olga, pool):
    dibs.telegram.add_chat(-1001, username="one")
    dibs.telegram.add_chat(-1002, username="two")
    change_design(pool, "test", photo_id=stored(), text="<u>Look</u>")
    page = under(pool, "do/announce/")
    assert "<u>Look</u>" in read(olga, page)
    assert "Nothing was posted" in submit(olga, page, chat="@one\r\n@typo").text
    assert told(submit(olga, page, chat="@one\r\n\r\n@two, -1001")).count("is queued") == 2
    assert sorted(Post.objects.values_list("chat_id", flat=True)) == [-1002, -1001]
    in_queue = read(olga, page_of(Message.objects.first()))
    assert stored() in in_queue and "<u>Look</u>" in in_queue
