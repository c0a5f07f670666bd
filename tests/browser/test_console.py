import pytest
from django.utils import timezone
from playwright.sync_api import expect

from bot.models import Chore, Decision
from bot.sandbox import Cut
from pools.lifecycle import create_pool
from tests.config.accounts import PASSWORD, account

pytestmark = pytest.mark.once

# Several refreshes on a busy machine.
PATIENCE_MS = 30_000


@pytest.fixture
def console(transactional_db, dibs, live_server, page):
    """The home page, just after an operator has logged in."""
    expect.set_options(timeout=PATIENCE_MS)
    account("ann", "Operator")
    Chore.objects.create(name="heartbeat", due_at=timezone.now(), ran_at=timezone.now())
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(live_server.url)
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_text("Everything is all right")).to_be_visible()
    yield page
    assert errors == []


def test_the_home_page_follows_a_drop_and_leads_to_an_unknown_send(console, dibs, telegram):
    expect(console.get_by_role("link", name="Create your first pool")).to_be_visible()
    console.get_by_label("Find a person").fill("half typed")

    title = "<script>throw 1</script><i>Seats</i>"
    create_pool("seats", "command", capacity=4, title=title)
    telegram.fail("sendMessage", Cut(accepted=False))
    dibs.say(telegram.person(7), "/claim seats")
    expect(console.get_by_text("1 of 4 taken")).to_be_visible()
    expect(console.get_by_role("link", name=title)).to_be_visible()
    expect(console.get_by_label("Find a person")).to_have_value("half typed")

    console.get_by_role("link", name="1 message may or may not have arrived").click()
    console.locator("#result_list tbody th a").click()
    expect(console.locator(".bubble")).to_contain_text(title)
    console.get_by_role("link", name="Resend").click()
    expect(console.get_by_text("will get it twice")).to_be_visible()
    console.get_by_role("button", name="Resend").dblclick()
    expect(console.get_by_role("cell", name="admin:ann")).to_be_visible()
    dibs.drain()
    assert len(telegram.messages(7)) == Decision.objects.count() == 1


@pytest.mark.long
def test_the_home_page_says_when_it_is_out_of_date(console):
    console.context.clear_cookies()
    expect(console.get_by_role("alert")).to_contain_text("out of date")


@pytest.mark.long
def test_a_broadcast_from_a_phone(console, dibs, telegram):
    for user_id in (7, 8):
        dibs.say(telegram.person(user_id), "/start")
    console.set_viewport_size({"width": 375, "height": 700})
    console.get_by_role("link", name="Broadcasts", exact=True).click()
    console.get_by_role("link", name="Add broadcast").click()
    console.get_by_role("button", name="HTML").click()
    console.locator("#id_text").fill("Doors open at <b>seven")
    expect(console.locator("#preview")).to_contain_text("<b> is never closed")
    console.locator("#id_text").fill("Doors open at <b>seven</b>")
    expect(console.locator(".bubble b")).to_have_text("seven")
    assert console.evaluate("document.documentElement.scrollWidth") <= 375
    assert console.get_by_role("main").bounding_box()["width"] == 375
    console.get_by_role("button", name="Save draft").click()
    console.get_by_role("link", name="Start", exact=True).click()
    expect(console.get_by_text("2 people")).to_be_visible()
    console.get_by_role("button", name="Start").click()
    expect(console.get_by_role("button", name="Pause")).to_be_visible()

    dibs.drain()
    dibs.sweep()
    expect(console.get_by_text("2 of 2 sent")).to_be_visible()
    expect(console.get_by_role("button", name="Pause")).to_be_hidden()
    assert [telegram.messages(n)[-1]["text"] for n in (7, 8)] == ["Doors open at seven"] * 2
