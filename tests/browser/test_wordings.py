import pytest
from playwright.sync_api import expect

from bot.models import Wording
from tests.browser.test_console import console as console
from tests.browser.test_layout import MEASURE, PHONE


@pytest.mark.long
def test_a_text_is_found_previewed_as_it_is_typed_and_saved(console, live_server):
    console.set_viewport_size(PHONE)
    console.goto(f"{live_server.url}/admin/bot/wording/?language=ru")
    console.get_by_label("Find a text").fill("осталось 12")
    console.locator(".text:visible a[href*='/text/']").click()
    console.get_by_label("For 2, 3, 4").fill("<b>{count} ключа")
    expect(console.locator("#preview")).to_contain_text("never closed")
    console.get_by_label("For 2, 3, 4").fill("<b>{count}</b> ключа")
    expect(console.locator("#preview .bubble").nth(1)).to_have_text("2 ключа")
    assert console.evaluate(MEASURE) == []
    console.get_by_role("button", name="Save").dblclick()
    expect(console.get_by_text("You have changed 1 of these")).to_be_visible()
    assert Wording.objects.get().forms["few"] == "<b>{count}</b> ключа"
