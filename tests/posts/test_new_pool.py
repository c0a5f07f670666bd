"""The one page that makes a pool, designs its post and announces it."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from bot.channels.known import known_chats, remember
from bot.posts.models import Post
from bot.registration import refresh_profile
from pools import stock
from pools.admin.display import page_of
from pools.admin.sections import plan_for_a_new_pool
from pools.fields import KINDS, SETTINGS, lacked_by
from pools.lifecycle import create_pool, find_pool
from pools.lineups.changing import create_lineup
from pools.models import Event, Pool
from pools.posts.designs import design_of
from tests.config.accounts import logged_in, told
from tests.pools.admin.pages import Fields, fields, submit, under
from tests.support.pictures import picture, stored

ADD, PREVIEW = "/admin/pools/pool/add/", "/admin/pools/pool/add/preview/"
NEWS = -1001
TYPED = {"title": "Spring keys", "capacity": "3", "text": "<b>Three</b> for you", "chat": "@news"}
LATER = "2099-03-26T18:00"
OF_KIND = {"drop": {}, "giveaway": {"closes_at": LATER}, "event": {"starts_at": LATER}}


@pytest.fixture
def olga(dibs, audited):
    dibs.telegram.add_chat(NEWS, title="News", username="news")
    return logged_in("olga", "Operator")


def photo():
    return SimpleUploadedFile("a.jpg", picture("red"))


def posted(dibs):
    dibs.sweep()
    dibs.drain()
    return dibs.telegram.messages(NEWS)


@pytest.mark.parametrize("kind", KINDS)
def test_at_most_ten_fields_are_in_view_and_no_setting_is_lost(kind):
    """tests/browser/test_new_pool.py counts what a browser shows."""
    plan, photo_text_and_chats = plan_for_a_new_pool(), 3
    shown = set(plan["first"][kind]) - {setting.name for setting in lacked_by(kind)}
    assert len(shown) + photo_text_and_chats <= 10
    placed = {name for section in plan["sections"] for name in section}
    assert {each.name for each in SETTINGS if each.section is not None} - placed == {"translations"}


@pytest.mark.parametrize("kind", KINDS)
def test_one_save_makes_the_pool_and_the_post_that_was_previewed(olga, dibs, kind):
    refresh_profile()
    form = fields(olga, ADD) | TYPED | OF_KIND[kind] | {"kind": kind, "button": "Mine"}
    preview = olga.post(PREVIEW, form | {"file": photo()})
    assert not (Pool.objects.exists() or Event.objects.exists() or Post.objects.exists())
    assert f'data-photo="{stored()}"' in preview.text and "<b>Three</b>" in preview.text

    form["photo_id"] = stored()
    first, again = olga.post(ADD, form), olga.post(ADD, form)
    pool = Pool.objects.get()
    assert (pool.slug, pool.kind.name) == ("spring-keys", kind)
    assert first.url == again.url == page_of(pool)
    assert "is made. The post of spring-keys in News (@news) is queued." in told(first)
    (post,) = posted(dibs)
    assert post["photo"] and "Three for you" in post["caption"]
    assert olga.get(under(pool, "post/")).context["bubble"] == preview.context["bubble"]
    assert [chat.chat_id for chat in known_chats()] == [NEWS]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"chat": "@news, @typo"}, "Could not look up @typo"),
        ({"chat": "@theirs"}, "The bot cannot post in @theirs"),
        ({"text": "<b>Three"}, "is never closed"),
        ({"text": "w" * 1100}, "Under a photo"),
        ({"capacity": ""}, "Say how many"),
        ({"repeat": "other", "rule": "often"}, "often"),
    ],
)
def test_a_refusal_makes_nothing_and_loses_nothing(olga, dibs, wrong, words):
    dibs.telegram.add_chat(-1002, username="theirs", bot_is_admin=False)
    typed = TYPED | {"kind": "event", "starts_at": LATER, "offer_seconds": "2 hours", "repeat": ""}
    refused = submit(olga, ADD, **typed | wrong, file=photo())
    assert words in refused.text.split('role="alert"')[1].split("</div>")[0]
    assert not (Pool.objects.exists() or Post.objects.exists())
    kept = Fields(refused.text).values
    assert {name: kept.get(name, "") for name in typed | wrong} == typed | wrong
    assert olga.post(ADD, kept | typed).status_code == 302
    assert design_of(Pool.objects.get()).photo_id == stored() and len(posted(dibs)) == 1


def test_a_pool_that_opens_later_is_posted_then_unless_asked_otherwise(olga, dibs):
    assert "when it opens" in told(submit(olga, ADD, **TYPED, opens_at=LATER))
    assert posted(dibs) == []
    submit(olga, ADD, **TYPED, opens_at=LATER, early="on")
    assert len(posted(dibs)) == 1


def test_a_pool_of_codes_is_posted_once_it_has_them(olga, dibs):
    saved = submit(olga, ADD, **TYPED | {"capacity": ""}, uses_codes="on")
    pool = Pool.objects.get()
    assert saved.url == under(pool, "import/") and "not posted before" in told(saved)
    assert posted(dibs) == []
    stock.add_codes(pool, ["A-1", "B-2"], "test")
    assert "2 of 2" in posted(dibs)[0]["text"]


def test_a_picked_required_chat_has_its_name_and_button_from_the_start(olga, dibs):
    remember(NEWS, "News", "news")
    submit(olga, ADD, **TYPED, required_chat=NEWS)
    dibs.drain()
    (post,) = dibs.telegram.messages(NEWS)
    assert "@news" in post["text"] and "https://t.me/news" in str(post["reply_markup"])


def test_later_dates_of_a_series_have_the_post_too(olga):
    submit(olga, ADD, **TYPED, kind="event", starts_at=LATER, repeat="FREQ=WEEKLY")
    assert {design_of(pool).text for pool in Pool.objects.all()} == {TYPED["text"]}
    assert (Pool.objects.count(), Post.objects.count()) == (2, 1)


def test_the_short_name_follows_the_title_and_is_free(olga):
    create_lineup("quiz-2", "test", [create_pool("quiz", "test")])
    for typed in ({"title": "Quiz!"}, {"title": "🎁"}, {"title": "Квиз", "latin_title": "kviz"}):
        submit(olga, ADD, **typed)
    assert [find_pool(slug).title for slug in ("quiz-3", "drop", "kviz")] == ["Quiz!", "🎁", "Квиз"]


def test_the_preview_says_what_it_still_needs(olga):
    preview = olga.post(PREVIEW, fields(olga, ADD) | TYPED | {"kind": "giveaway"})
    assert "A giveaway needs a close." in preview.text and "bubble" not in preview.text


def test_only_those_who_may_announce_do_so(olga, vic):
    assert [vic.post(path, TYPED).status_code for path in (ADD, PREVIEW)] == [403, 403]
    maker = logged_in("max", permissions=["add_pool"])
    assert "chat" not in fields(maker, ADD)
    assert submit(maker, ADD, **TYPED).url == "/admin/"
    assert design_of(Pool.objects.get()).text == "" and not Post.objects.exists()
