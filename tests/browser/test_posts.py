import pytest
from playwright.sync_api import expect

from pools.lifecycle import create_pool
from tests.browser.test_console import console as console
from tests.support.pictures import picture


@pytest.mark.long
def test_a_post_is_designed_announced_and_seen_with_its_photo(console, dibs, live_server):
    def choose(content):
        file = {"name": "photo", "mimeType": "image/jpeg", "buffer": content}
        console.get_by_label("Photo:").set_input_files(file)

    dibs.telegram.furnish()
    pool = create_pool("keys", "test", title="Game keys", capacity=40)
    console.goto(f"{live_server.url}/admin/pools/pool/{pool.pk}/change/")
    console.get_by_role("link", name="The post: photo, text and button").click()
    choose(b"\0\0\0\x18ftypheic")
    expect(console.get_by_role("alert")).to_contain_text("HEIC")
    choose(picture("teal", (1200, 800)))
    expect(console.locator(".bubble img")).to_have_js_property("naturalWidth", 1200)
    console.get_by_role("button", name="HTML").click()
    console.locator("#id_text").fill("<i>Forty</i> keys for our readers, and one may be yours.")
    console.get_by_label("Button's label").fill("Grab a key")
    expect(console.locator(".bubble-button")).to_have_text("Grab a key")
    console.get_by_role("button", name="Save").click()
    console.get_by_role("link", name="Back to the pool").click()
    console.get_by_role("link", name="Announce").click()
    expect(console.locator(".bubble i")).to_have_text("Forty")
    console.get_by_label("Channel or group").fill("@dibs_sandbox\n@dibs_sandbox_group")
    console.get_by_role("button", name="Announce").click()
    expect(console.get_by_text("is queued")).to_be_visible()

    dibs.drain()
    console.goto(dibs.telegram.url)
    console.get_by_text("Sandbox channel").first.click()
    expect(console.locator("article img")).to_have_js_property("naturalWidth", 1200)
    expect(console.locator("article")).to_contain_text("Forty keys")
    expect(console.get_by_role("button", name="Grab a key")).to_be_visible()
