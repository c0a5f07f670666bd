import pytest
from playwright.sync_api import expect

from bot import registration
from bot.models import Reception
from bot.outbox import pacing
from tests.browser.test_console import console  # noqa: F401
from tests.config.troubles import ago


@pytest.mark.long
def test_warnings_fit_a_phone_in_the_dark_with_commands_as_code(console, tmp_path):  # noqa: F811
    registration.refresh_profile()
    Reception.objects.update(no_webhook_since=ago(minutes=1))
    pacing.pause_sending("admin:ann")
    console.set_viewport_size({"width": 360, "height": 740})
    console.emulate_media(color_scheme="dark")
    verdict = console.locator("#verdict")
    expect(verdict.locator("code").first).to_have_text("dibs poll")
    console.screenshot(path=tmp_path / "home.png", full_page=True)
    assert "`" not in verdict.inner_text()
    assert console.evaluate("document.documentElement.scrollWidth") <= 360
