import pytest
from playwright.sync_api import expect

from pools import claiming
from tests.browser.test_pools import log_in
from tests.pools.api.caller import at_once

pytestmark = pytest.mark.once


@pytest.mark.long
def test_make_a_giveaway_draw_it_and_look_up_a_ticket(
    transactional_db, giveaways, live_server, page
):
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, f"{live_server.url}/admin/pools/pool/add/")
    waitlist, names = page.locator(".for-drops").first, page.get_by_label("Show winners' names")
    expect(waitlist).to_be_visible()
    expect(names).to_be_hidden()
    page.get_by_label("A giveaway:").check()
    expect(waitlist).to_be_hidden()
    page.locator("#id_title").press_sequentially("Prize")
    page.get_by_label("Capacity").fill("1")
    page.get_by_label("Closes at").fill("2099-03-26T18:00")
    page.locator("summary", has_text="Giveaway").click()
    names.check()
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Close and draw now").click()
    for holder in ("ann", "bob"):
        claiming.claim_slot(giveaways.pool, holder, "holder")
    page.get_by_role("button", name="Close and draw now").click()
    expect(page.get_by_text("Sealing the entries")).to_be_visible()
    # Fetching the round needs a thread in which Playwright's event loop is not running.
    ((winner,),) = at_once([giveaways.draw])
    expect(page.locator(".picks")).to_contain_text(f"#{winner}")

    page.get_by_role("link", name="Public page of the draw").click()
    page.get_by_label("Your ticket number").fill(f"#{winner}")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("status")).to_contain_text("This ticket won!")
    expect(page.get_by_role("status")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
