import pytest
from playwright.sync_api import expect

from bot.broadcasts import running
from tests.browser.test_console import console as console


@pytest.mark.long
def test_a_test_saves_the_edits_and_its_failure_shows_by_itself(console, dibs, live_server):
    draft = running.save_draft("news", "Old words", "test")
    console.goto(f"{live_server.url}/admin/bot/broadcast/{draft.pk}/change/")
    console.locator(".field-text .ProseMirror").fill("New words")
    console.get_by_role("link", name="Send a test").click()
    console.get_by_label("Send it to").fill("99")
    console.get_by_role("button", name="Send a test").click()
    expect(console.get_by_text("has not left yet")).to_be_visible()
    expect(console.locator("#id_text")).to_have_value("New words")

    console.locator(".field-text .ProseMirror").fill("Newer words")
    dibs.drain()
    assert dibs.telegram.calls_to("sendMessage")[0].params["text"] == "New words"
    expect(console.get_by_text("did not arrive: Bad Request: chat not found")).to_be_visible()
    console.get_by_role("link", name="Start", exact=True).click()
    expect(console.locator(".bubble")).to_have_text("Newer words")
