import pytest
from playwright.sync_api import expect

from tests.browser.test_pools import log_in
from tests.pools.rig import make_pool, standing

pytestmark = pytest.mark.once

NAME = "<script>document.title=1</script><i>Mia"
PHONE = {"width": 390, "height": 800}


@pytest.mark.long
def test_find_a_person_on_a_phone_and_release_their_slot(
    transactional_db, dibs, telegram, live_server, page
):
    pool = make_pool(codes=["AB_CD*<9>"], title="<b>Keys", win_message="{name}: {code}")
    dibs.say(telegram.person(7123456789, NAME), "/claim drop")
    page.set_viewport_size(PHONE)
    log_in(page, f"{live_server.url}/admin/pools/holder/")
    page.locator("#searchbar").fill("AB_CD*<9>")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("link", name=NAME).click()

    expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    expect(page.locator(".from-message .quote")).to_contain_text(f"{NAME}: AB_CD*<9>")
    expect(page.locator(".stake")).to_contain_text("<b>Keys")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_role("link", name="Release").click()
    expect(page.get_by_text("may have seen as theirs is retired")).to_be_visible()
    page.get_by_role("button", name="Release").click()
    expect(page.locator(".stake .badge")).to_have_text("released")
    assert standing(pool) == {}
