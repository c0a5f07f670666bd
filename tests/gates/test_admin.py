import re

import pytest

from bot.gates.watching import refresh_gates
from pools.lifecycle import change_pool, create_pool
from pools.models import Pool
from tests.config.accounts import logged_in
from tests.pools.admin.pages import fields, page_of, submit

A, B = "https://t.me/+a", "https://t.me/+b"
THREE = [("@news", A), ("-1002", B), ("@shop", "")]


@pytest.fixture
def pool(db):
    more = [{"chat": "-1002", "join_url": B}, "@shop"]
    return create_pool("seats", "test", required_chat="@news", join_url=A, more_chats=more)


@pytest.fixture
def ann(db):
    return logged_in("ann", "Operator")


def stored():
    return Pool.objects.get().requirements


def errors(page):
    return page.context["adminform"].form.errors


def test_a_new_pool_takes_a_chat_on_each_line(ann):
    lines = "-1002  t.me/+b\r\n\r\n https://t.me/shop\r\n@NEWS"
    typed = {"required_chat": "@news", "join_url": A, "more_chats": lines}
    submit(ann, "/admin/pools/pool/add/", title="Seats", slug="seats", **typed)
    assert stored() == THREE
    assert fields(ann, page_of(Pool.objects.get()))["more_chats"] == f"-1002 {B}\r\n@shop"


def test_the_second_chat_moves_up_when_the_first_is_emptied(ann, pool):
    submit(ann, page_of(pool), required_chat="")
    assert (Pool.objects.get().required_chat, stored()) == ("-1002", THREE[1:])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("\n".join(f"@chat{n}" for n in range(10)), "at most 10 chats, and these are 11"),
        ("@one @two", "one chat on a line"),
        ("t.me/one, t.me/two, t.me/three", "one chat on a line"),
        ("@one\nsponsor", "“sponsor”: Give the chat's @username"),
        ("@one ftp://x.test/", "start with https"),
    ],
)
def test_a_bad_line_is_named_and_what_was_typed_stays(ann, pool, lines, cause):
    page = submit(ann, page_of(pool), more_chats=lines)
    assert cause in errors(page)["more_chats"][0]
    assert lines in page.text
    assert stored() == THREE


def test_a_stale_or_released_form_leaves_the_other_chats_alone(ann, pool):
    opened = fields(ann, page_of(pool))
    change_pool(pool, "test", more_chats=["@late"])
    assert ann.post(page_of(pool), opened | {"title": "New"}).status_code == 302
    released = {name: value for name, value in opened.items() if "more_chats" not in name}
    assert ann.post(page_of(pool), released | {"description": "New"}).status_code == 302
    page = ann.post(page_of(pool), opened | {"more_chats": "@mine"})
    assert "changed this to “@late”" in errors(page)["more_chats"][0]
    assert stored() == [THREE[0], ("@late", "")]


def test_the_page_names_each_chat_and_warns_of_each_that_fails(dibs, pool):
    dibs.telegram.add_chat(-1001, title="News <b>", username="news")
    dibs.telegram.add_chat(-1002, title="Club", bot_is_admin=False)
    refresh_gates()
    page = logged_in("vic", "Viewer").get(page_of(pool)).text
    assert "News &lt;b&gt;" in page
    # A private invite link is hidden from a Viewer, as a code is.
    assert re.search("-1002 [^<]*<br>@shop", page) and B not in page
    for chat, warned in (("News &lt;b&gt;", False), ("Club", True), ("@shop", True)):
        assert (f"cannot check who is in <b>{chat}</b>" in page) is warned
