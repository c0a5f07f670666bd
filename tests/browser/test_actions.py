import pytest
from playwright.sync_api import expect

from pools.actions import releasing, running
from pools.admin.display import page_of
from pools.models import LongAction
from tests.browser.test_pools import log_in
from tests.pools.rig import claims_of, make_pool


@pytest.mark.long
def test_a_call_off_shows_its_progress_on_a_phone(transactional_db, live_server, page, monkeypatch):
    monkeypatch.setattr(releasing, "CLAIMS_A_STEP", 1)
    pool = make_pool(codes=["KEY-1", "KEY-2", "KEY-3"], waitlist=True)
    claims = claims_of(pool, 1, 2, 3, 4, 5, 6)
    page.set_viewport_size({"width": 375, "height": 740})
    page.emulate_media(color_scheme="dark")
    log_in(page, live_server.url + page_of(pool))
    page.get_by_role("link", name="Call off").click()
    page.get_by_role("button", name="Call off").click()

    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "3")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    running.finish(LongAction.objects.get())
    expect(page.get_by_text(f"Claims ended: {len(claims)}.")).to_be_visible()
