"""The page that makes a pool, on a phone."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bot.channels.known import remember
from pools.fields import KINDS
from pools.models import Pool
from pools.posts.designs import design_of
from tests.browser.test_layout import LAPTOP, MEASURE, PHONE
from tests.config.accounts import logged_in
from tests.support.pictures import picture

pytestmark = pytest.mark.once

NEWS, STAFF = -1001, -1002
# A group of choices, or a box with its buttons, is one field.
IN_VIEW = "rows => rows.filter(row => row.checkVisibility()).length"


@pytest.fixture
def visit(transactional_db, dibs, live_server, browser, settings):
    """Opens a page as an operator whose phone is on Berlin's time."""
    session = logged_in("ann", "Operator").session.session_key
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    contexts, errors = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(viewport=PHONE, timezone_id="Europe/Berlin", **options))
        contexts[-1].add_cookies([cookie])
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(live_server.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def chats(dibs):
    for chat, title, username in ((NEWS, "News", "news"), (STAFF, "Inner circle", "")):
        dibs.telegram.add_chat(chat, title=title, username=username)
        remember(chat, title, username)


def look(page, name):
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate(MEASURE) == []
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size['width']}.png"), full_page=True)


def test_at_most_ten_fields_are_in_view_for_each_kind(chats, visit):
    page = visit("/admin/pools/pool/add/")
    for kind in (*KINDS, KINDS[0]):
        page.locator(f"[name=kind][value={kind}]").check()
        assert page.eval_on_selector_all(".form-row", IN_VIEW) == 10, kind
    expect(page.get_by_label("Time zone")).to_have_value("America/Los_Angeles")
    page.get_by_role("button", name="Use your zone, Europe/Berlin").click()
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Berlin")


@pytest.mark.long
def test_a_giveaway_with_a_photo_and_a_required_chat(chats, visit, dibs, settings):
    settings.TIME_ZONE = "UTC"
    page = visit("/admin/pools/pool/add/", has_touch=True)
    look(page, "new-drop")
    page.get_by_label("A giveaway:").check()
    page.get_by_label("Title:").press_sequentially("Весна")
    page.get_by_label("Prizes:").fill("1 Console\n2 Mug")
    page.get_by_label("Closes at").fill("2099-03-26T18:00")
    page.locator(".field-required_chat").get_by_role("button", name="Inner circle").tap()
    page.get_by_label("Link to join").fill("https://t.me/+invite")
    file = {"name": "photo", "mimeType": "image/jpeg", "buffer": picture("teal", (900, 500))}
    page.get_by_label("Photo:").set_input_files(file)
    expect(page.locator(".bubble img")).to_have_js_property("naturalWidth", 900)
    page.get_by_role("textbox", name="Text:").tap()
    page.get_by_role("button", name="Bold").tap()
    page.keyboard.type("Three prizes")
    expect(page.locator(".bubble b", has_text="Three prizes")).to_be_visible()
    page.locator(".field-chat").get_by_role("button", name="News").tap()
    page.get_by_label("Announce in").fill("@typo")
    look(page, "new-giveaway")
    page.locator("summary", has_text="Giveaway").tap()
    page.get_by_label("Time to collect").fill("2")
    expect(page.get_by_text("With no unit, this is 2 seconds.")).to_be_visible()
    page.get_by_label("Time to collect").fill("2 days")
    page.get_by_role("button", name="Save and announce").click()

    expect(page.get_by_role("alert").first).to_contain_text("Could not look up @typo")
    expect(page.get_by_role("button", name="News", pressed=True)).to_be_visible()
    expect(page.get_by_role("textbox", name="Text:").locator("b")).to_have_text("Three prizes")
    expect(page.get_by_label("Announce in")).to_have_value("@typo")
    page.get_by_label("Announce in").fill("")
    page.get_by_role("button", name="Save and announce").dblclick()
    expect(page.get_by_text("in News (@news) is queued")).to_be_visible()
    pool = Pool.objects.get()
    assert (pool.slug, pool.time_zone, pool.capacity) == ("vesna", "Europe/Berlin", 3)
    assert (pool.required_chat, pool.collect_seconds) == (str(STAFF), 172800)
    dibs.drain()
    (post,) = dibs.telegram.messages(NEWS)
    assert post["photo"] and "Three prizes" in post["caption"]

    page.locator("summary", has_text="Who can take part").click()
    page.locator(".field-more_chats").get_by_role("button", name="News").tap()
    look(page, "pool")
    page.get_by_role("button", name="Save").click()
    assert Pool.objects.get().required_chats == [str(STAFF), str(NEWS)]
    page.get_by_role("link", name="Announce").click()
    look(page, "announce")


@pytest.mark.long
def test_without_scripts_the_plain_boxes_work(chats, visit):
    page = visit("/admin/pools/pool/add/", java_script_enabled=False)
    page.get_by_label("An event:").check()
    typed = {"Title:": "Quiz", "Starts at": "2099-03-26T18:00", "Capacity": "9"}
    for label, text in (typed | {"Text:": "<i>Hi</i>", "Announce in": "@news"}).items():
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The post of quiz in News (@news) is queued")).to_be_visible()
    assert design_of(Pool.objects.get()).text == "<i>Hi</i>"
