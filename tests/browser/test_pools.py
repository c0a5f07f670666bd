import pytest
from playwright.sync_api import expect

from bot import registration
from pools.admin.display import page_of
from pools.models import Pool
from tests.config.accounts import PASSWORD, account
from tests.pools.rig import counts, fresh, make_pool

pytestmark = pytest.mark.once

# Several refreshes, or a large import, on a busy machine.
PATIENCE_MS = 60_000


def log_in(page, url, role="Operator"):
    expect.set_options(timeout=PATIENCE_MS)
    page.set_default_timeout(PATIENCE_MS)
    account("ann", role)
    page.goto(url)
    page.get_by_label("Username").fill("ann")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()


def test_create_a_pool_upload_codes_and_watch_claims_arrive(
    transactional_db, dibs, telegram, live_server, page
):
    bot = registration.refresh_profile().username
    log_in(page, f"{live_server.url}/admin/pools/pool/add/")
    page.get_by_label("Title:").press_sequentially("Beta keys")
    page.get_by_label("Hands out codes").check()
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    page.get_by_label("Closes at").fill("2099-03-26T18:00")
    page.get_by_role("button", name="Save").click()

    file = {"name": "keys.csv", "mimeType": "text/csv", "buffer": b"code\r\n00123\r\nAB-1\r\n"}
    page.get_by_label("Or choose a file").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Add 2 codes").click()
    expect(page.get_by_text("0 of 2 taken")).to_be_visible()
    expect(page.get_by_text("Until 26 Mar 2099, 18:00 CET")).to_be_visible()

    page.get_by_label("Title:").fill("Half typed")
    dibs.say(telegram.person(7), "/start beta-keys")
    expect(page.get_by_text("1 of 2 taken")).to_be_visible()
    expect(page.locator(".chart svg")).to_be_visible()
    expect(page.get_by_label("Title:")).to_be_focused()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Half typed")).to_be_visible()
    assert counts(Pool.objects.get()) == (2, 1)
    assert Pool.objects.get().events.last().reason == "title"

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"https://t.me/{bot}?start=beta-keys"

    page.context.clear_cookies()
    expect(page.get_by_text("These figures are out of date")).to_be_visible()


@pytest.mark.long
def test_a_paste_may_be_larger_than_djangos_limit_on_text(
    transactional_db, live_server, page, settings
):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2000
    pool = make_pool(0)
    log_in(page, live_server.url + page_of(pool))
    page.get_by_role("link", name="Import codes").click()
    page.get_by_label("Paste the codes").fill("\n".join(f"КЛЮЧ-{n:05}" for n in range(500)))
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Add 500 codes").click()
    expect(page.get_by_text("0 of 500 taken")).to_be_visible()
    assert fresh(pool).codes.last().value == "КЛЮЧ-00499"
