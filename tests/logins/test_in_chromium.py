"""With SCREENSHOTS set to a folder, a picture of each step goes there."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.test_layout import LAPTOP, MEASURE, PHONE
from tests.config.accounts import PASSWORD, account
from tests.logins.rig import Phone


@pytest.mark.once
def test_an_operator_sets_up_a_second_factor_and_logs_in_with_it(
    transactional_db, live_server, page, settings
):
    settings.REQUIRE_2FA = True
    account("ann")
    page.set_viewport_size(PHONE)

    def look(name):
        page.wait_for_load_state()
        assert page.evaluate(MEASURE) == []
        if folder := os.environ.get("SCREENSHOTS"):
            for size, scheme in ((LAPTOP, "light"), (PHONE, "dark")):
                page.set_viewport_size(size)
                page.emulate_media(color_scheme=scheme)
                file = Path(folder, f"factor-{name}-{scheme}.png")
                page.screenshot(path=file, full_page=True, animations="disabled")

    def give_password():
        page.goto(f"{live_server.url}/admin/second-factor/")
        page.get_by_label("Username").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()

    give_password()
    phone = Phone(page.locator("#key").inner_text())
    look("set-up")
    page.get_by_label("Code from the app").fill(phone.code())
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Confirm").dblclick()
    assert len(page.locator("#codes").inner_text().split()) == 10
    look("codes")
    page.get_by_role("button", name="I have saved them").click()
    page.get_by_role("button", name="Log out").click()

    give_password()
    page.get_by_label("Code").fill("wrong-wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That backup code is wrong")).to_be_visible()
    look("code")
    page.get_by_label("Code").fill(phone.code(30))
    page.get_by_role("button", name="Log in").dblclick()
    expect(page.get_by_text("You have 10 unused backup codes.")).to_be_visible()
    look("on")
