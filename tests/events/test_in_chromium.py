import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pools.lifecycle import find_pool
from tests.browser.test_layout import MEASURE
from tests.browser.test_pools import log_in
from tests.pools.rig import claims_of

pytestmark = pytest.mark.once


def look(page, name):
    assert page.evaluate(MEASURE) == []
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"event-{name}.png"), full_page=True)


@pytest.mark.long
def test_make_a_weekly_event_on_a_phone_and_move_it(transactional_db, live_server, page):
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, f"{live_server.url}/admin/pools/pool/add/")
    start, rule = page.get_by_label("Starts at"), page.get_by_label("Rule:")
    expect(start).to_be_hidden()
    expect(page.get_by_label("Reminders:")).to_be_hidden()
    page.get_by_label("An event:").check()
    expect(page.get_by_label("Show winners' names")).to_be_hidden()
    page.locator("#id_title").press_sequentially("Meetup")
    start.fill("2099-03-24T19:00")
    page.get_by_label("Place:").fill("Library")
    page.get_by_label("Capacity").fill("30")
    page.locator("summary", has_text="Series").click()
    page.get_by_label("Repeats").select_option(label="By another rule")
    expect(rule).to_be_visible()
    page.get_by_label("Repeats").select_option(label="Every week")
    expect(rule).to_be_hidden()
    page.locator("summary", has_text="Price").click()
    expect(page.get_by_label("How to pay")).to_be_hidden()
    page.get_by_label("paid outside Telegram").fill("25 EUR")
    page.get_by_label("How to pay").fill("By transfer")
    look(page, "form")
    page.get_by_role("button", name="Save").click()

    expect(page.locator(".series")).to_contain_text("31 Mar 2099, 19:00")
    look(page, "page")
    claims_of(find_pool("meetup"), 1, 2)
    page.get_by_label("Place:").fill("Park")
    start.fill("2099-03-26T19:00")
    page.get_by_label("This and all later dates: 24 Mar, 31 Mar").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".bubble")).to_contain_text("Place: Park")
    expect(page.locator(".series")).to_contain_text("Thu 2099-04-02 19:00")
    look(page, "preview")
    page.get_by_role("button", name="Save and tell them").click()
    page.get_by_role("link", name="2 Apr 2099").click()
    expect(page.get_by_label("Place:")).to_have_value("Park")

    page.get_by_label("Whole days").check()
    expect(start).to_have_value("2099-04-02")
    page.get_by_label("Ends at").fill("2099-04-03")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".revision")).to_contain_text("End: none → Fri 2099-04-03")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Ends at")).to_have_value("2099-04-03")
    look(page, "whole-days")

    page.get_by_role("link", name="Use for later dates").click()
    page.get_by_role("button", name="Preview the dates").click()
    expect(page.locator(".series")).to_contain_text("Thu 2099-04-09")
    look(page, "pattern")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Stop the series").click()
    look(page, "stop")
    page.get_by_role("button", name="Stop the series").click()
    expect(page.locator(".series")).to_contain_text("It no longer repeats")


@pytest.mark.long
def test_make_time_slots_on_a_phone(transactional_db, live_server, page):
    page.set_viewport_size({"width": 375, "height": 700})
    log_in(page, f"{live_server.url}/admin/pools/pool/")
    look(page, "list")
    page.get_by_role("link", name="Add time slots").click()
    for label, text in {"Title": "Lessons", "Short name": "lessons", "From": "15:00"}.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Until").fill("19:00")
    look(page, "slots-form")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#content")).to_contain_text("Lessons (lessons)")
    look(page, "slots-page")
