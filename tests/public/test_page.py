import re
import threading
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
import segno
from django.core.cache import cache
from django.test import Client
from django.utils import timezone
from django.utils.html import strip_tags

from bot.models import BotProfile
from bot.public import pages
from pools import claiming
from pools.admin.display import page_of
from pools.events import series
from pools.events.dates import make_due_dates
from pools.kit.bots import bot_id
from pools.lifecycle import call_off, change_pool, create_pool
from pools.lineups.changing import change_lineup, create_lineup
from pools.models import Holder, Pool
from pools.posts.designs import change_design
from tests.config.accounts import logged_in, read
from tests.pools.api.caller import at_once
from tests.support.pictures import stored

START = datetime(2037, 8, 14, 17, tzinfo=UTC)
ROUTES = ("", "calendar.ics", "photo.jpg")


@pytest.fixture(autouse=True)
def named_bot(dibs):
    BotProfile.objects.update_or_create(pk=bot_id(), defaults={"username": "QuizBot"})


@pytest.fixture
def quiz(settings):
    settings.PUBLIC_URL = "https://dibs.example"
    return event()


def event(slug="quiz", **fields):
    usual = {"title": "Quiz night", "capacity": 20, "starts_at": START, "place": "The Crown"}
    return create_pool(slug, "test", **usual | {"time_zone": "Europe/Berlin"} | fields)


def html(slug="quiz", **query):
    response = Client().get(f"/p/{slug}/", query)
    assert response.status_code == 200
    return response.text


def seen(slug="quiz", **query):
    return " ".join(unescape(strip_tags(html(slug, **query).partition("<body>")[2])).split())


def preview(slug="quiz"):
    return dict(re.findall(r'property="og:(\S+)" content="(.*?)"', html(slug)))


def bot_link(slug="quiz"):
    return "".join(re.findall(r'href="(https://t.me/.*?)"', html(slug)))


def test_it_has_the_time_the_place_what_is_left_and_the_way_to_the_bot(quiz):
    change_pool(quiz, "test", price_stars=25, description="Six rounds.")
    claiming.claim_slot(quiz, "guest", "test")
    assert re.search(r"Quiz night .*19:00.*The Crown.*25 ⭐ 19 of 20 left .* Six rounds", seen())
    assert (link := bot_link()).endswith("?start=quiz")
    assert segno.make_qr(link).svg_data_uri(light="white", omitsize=True) in unescape(html())
    assert "webcal://dibs.example/p/quiz/calendar.ics" in html() and "noindex" not in html()


def test_the_photo_the_posts_text_and_the_preview(quiz):
    text = "<b>Bold</b> &lt;script&gt; and <tg-spoiler>the answer</tg-spoiler>"
    change_design(quiz, "test", photo_id=stored(), text=text)
    assert "<b>Bold</b> &lt;script&gt; and <mark>the answer</mark>" in html()
    tags = preview()
    assert (tags["title"], tags["url"]) == ("Quiz night", "https://dibs.example/p/quiz/")
    assert tags["description"].endswith("The Crown Bold &lt;script&gt; and")
    photo = Client().get(tags["image"].removeprefix("https://dibs.example"))
    assert (photo["Content-Type"], photo.content[:2]) == ("image/jpeg", b"\xff\xd8")
    change_design(quiz, "test", photo_id=stored("blue"))
    assert preview()["image"] != tags["image"]


def test_a_reader_gets_their_language(quiz):
    change_design(quiz, "test", text="In English")
    change_pool(quiz, "test", translations={"de": {"title": "Quizabend", "description": "Hallo"}})
    german = Client().get("/p/QUIZ/", HTTP_ACCEPT_LANGUAGE="de-AT").text
    assert 'lang="de"' in german and "Quizabend" in german and "Hallo" in german
    assert 'dir="rtl"' in html(lang="fa") and "In English" in seen(lang="fa")


def test_it_names_nobody_and_sets_no_cookie(quiz):
    Holder.objects.create(key="tg:7001234", name="Mia Lindqvist", username="mialind")
    claiming.claim_slot(quiz, "tg:7001234", "holder")
    change_design(quiz, "test", lists_guests=True)
    for route in ROUTES[:2]:
        response = logged_in(f"ann{len(route)}", "Operator").get(f"/p/quiz/{route}")
        assert not re.search("Mia|mialind|7001234", response.text)
        assert not response.cookies and "Cookie" not in response["Vary"]
        assert response["Cache-Control"] == "public, max-age=5"


@pytest.mark.parametrize("hidden", [{"listed": False}, {"personal_only": True}])
def test_a_pool_that_is_not_for_everybody_has_none_until_it_is_switched_on(quiz, hidden):
    change_design(quiz, "test", photo_id=stored())
    change_pool(quiz, "test", **hidden)
    unknown = Client().get("/p/nothing/")
    for route in ROUTES:
        response = Client().get(f"/p/quiz/{route}")
        assert (response.status_code, response.content) == (404, unknown.content)
    ann = logged_in("ann", "Operator")
    assert "has no page on the web" in read(ann, page_of(quiz))
    change_pool(quiz, "test", public_page=True)
    assert [Client().get(f"/p/quiz/{route}").status_code for route in ROUTES] == [200] * 3
    assert "noindex" in html() and bool(bot_link()) == ("listed" in hidden)
    assert 'value="https://dibs.example/p/quiz/"' in read(ann, page_of(quiz))


@pytest.mark.parametrize("path", ["/p/no/", "/p/%00/", f"/p/{'x' * 300}/", "/draws/no/", "/no"])
def test_an_unknown_address_gets_a_proper_page(db, path):
    response = Client().get(path)
    assert response.status_code == 404
    assert "<h1><bdi>There is no page at this address" in response.text


def test_what_is_called_off_or_over_invites_nobody(quiz, time_machine):
    call_off(event("off"), "test")
    assert "Called off" in seen("off") and not bot_link("off")
    time_machine.move_to(START + timedelta(days=1))
    assert "This event is over" in seen() and not bot_link()


def test_a_drop_and_a_giveaway_have_a_page_and_no_calendar(dibs):
    create_pool("drop", "test", capacity=5)
    create_pool("gift", "test", capacity=2, is_draw=True, closes_at=START)
    assert "5 of 5 left" in seen("drop") and bot_link("drop")
    assert re.search("Entries are open until .* Entries0 Prizes2", seen("gift"))
    assert 'href="/draws/gift/"' in html("gift")
    for slug in ("drop", "gift"):
        assert "calendar" not in html(slug)
        assert Client().get(f"/p/{slug}/calendar.ics").status_code == 404


def test_a_page_is_built_once_for_all_readers(quiz, monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(pages, "SHARED_SECONDS", 600)
    create_pool("gift", "test", capacity=2, is_draw=True, closes_at=START)
    paths = ("/p/quiz/", "/p/quiz/calendar.ics", "/draws/gift/")
    first = [Client().get(path).content for path in paths]
    with django_assert_num_queries(0):
        assert [Client().get(path, {"utm_source": "x"}).content for path in paths] == first
        zipped = Client().get(paths[0], HTTP_ACCEPT_ENCODING="gzip")
        assert zipped["Content-Encoding"] == "gzip" and Client().get(paths[0]).content == first[0]
    assert 'lang="de"' in html(lang="de").partition("<head>")[0]


def test_the_shared_copy_lasts_only_seconds(quiz, monkeypatch, time_machine):
    monkeypatch.setattr(pages, "SHARED_SECONDS", 2)
    time_machine.move_to(timezone.now(), tick=False)
    assert "20 of 20" in seen()
    change_pool(quiz, "test", listed=False)
    assert "20 of 20" in seen()
    time_machine.shift(3)
    assert Client().get("/p/quiz/").status_code == 404


def test_readers_who_come_together_wait_for_one_build(monkeypatch):
    monkeypatch.setattr(pages, "SHARED_SECONDS", 600)
    builds, missed, look = [], threading.Barrier(8, timeout=30), cache.get

    class AllMissFirst:
        set = cache.set

        def get(self, key):
            found = look(key)
            if not builds and not pages._building.locked():
                missed.wait()
            return found

    def build(name):
        builds.append(name)
        return name

    monkeypatch.setattr(pages, "cache", AllMissFirst())
    assert at_once([lambda: pages.shared(build, "page")] * 8) == ["page"] * 8
    assert builds == ["page"]


def test_the_pages_share_one_limit_for_an_address(quiz, settings):
    settings.PUBLIC_RATE = 3
    paths = ("/p/quiz/", "/p/quiz/calendar.ics", "/draws/no/", "/p/quiz/")
    statuses = [Client(REMOTE_ADDR="192.0.2.77").get(path).status_code for path in paths]
    assert statuses == [200, 200, 404, 429]


def test_a_series_lists_its_dates_and_its_calendar_follows_them(quiz, time_machine):
    time_machine.move_to(START - timedelta(days=2))
    series.repeat(quiz, "FREQ=WEEKLY;COUNT=3", "test")
    first, second, *_ = Pool.objects.order_by("starts_at")
    dates = re.findall(r'href="/p/(quiz-[^/]*)/', html())
    assert dates[:2] == [first.link_name, second.link_name] and bot_link().endswith("=quiz")
    assert bot_link(first.link_name).endswith(f"={first.link_name}")
    assert "Coming dates" in seen() and "Coming dates" not in seen(first.link_name)

    def entries(name):
        calendar = Client().get(f"/p/{name}/calendar.ics")
        assert calendar["Content-Type"].startswith("text/calendar")
        return re.findall(r"STATUS:(\w+)", calendar.text)

    call_off(second, "test")
    assert entries("quiz") == ["CONFIRMED", "CANCELLED", "CONFIRMED"]
    assert entries(second.link_name) == ["CANCELLED"] and second.link_name not in html()
    time_machine.move_to(START + timedelta(days=30))
    make_due_dates()
    assert "No more dates are planned" in seen() and not bot_link()


def test_a_lineup_has_one_page_and_one_calendar(quiz):
    event("talk", title="Talk", price_stars=25, listed=False)
    event("vip", title="Backstage", personal_only=True)
    options = list(Pool.objects.order_by("pk"))
    lineup = create_lineup("fair", "test", options, title="Fair", capacity=5)
    claiming.claim_slot(quiz, "guest", "test")
    text = seen("fair")
    assert re.search(r"Quiz night .*The Crown 4 of \d+ left Talk .*25 ⭐ 4 of \d+ left", text)
    assert bot_link("fair").endswith("=fair") and "Backstage" not in text
    assert "/p/quiz/" in html("fair") and "/p/talk/" not in html("fair")
    calendar = Client().get("/p/fair/calendar.ics").text
    assert re.findall(r"SUMMARY:(.*)\r", calendar) == ["Quiz night", "Talk"]
    change_lineup(lineup, "test", listed=False)
    assert Client().get("/p/fair/").status_code == 404
    change_pool(quiz, "test", public_page=True)
    assert "noindex" in html("fair")
